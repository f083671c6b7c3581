skep_library(jobs
  SOURCES context.cpp
  PUBLIC skep::wire)

add_subdirectory(factor)
add_subdirectory(arrays)
