# What a kind and its kernel program need.
skep_library(jobs
  SOURCES call.cpp context.cpp kernel_main.cpp planner.cpp process_linux.cpp
  PUBLIC skep::wire Threads::Threads)

# What a device needs to call them.
skep_library(runner
  SOURCES inline_runner.cpp kernel_process.cpp process_runner.cpp
  PUBLIC skep::jobs skep::links)

add_subdirectory(custom_front)
if(SKEP_PROGRAMS)
  foreach(front_end factor arrays run desk)
    add_subdirectory(${front_end})
  endforeach()
endif()
