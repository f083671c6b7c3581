add_executable(storm errands.cpp faults.cpp main.cpp owner.cpp processes.cpp takers.cpp tally.cpp
                     witness.cpp world.cpp)
target_link_libraries(storm PRIVATE skep::kind skep::memory_grid fmt::fmt)
target_compile_options(storm PRIVATE -O1)
set_target_properties(storm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(seeds 100)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  set(seeds 10)
endif()
skep_add_test(storm "through seeded faults the guarantees hold, and every job ends" storm 1 ${seeds})
skep_add_test(storm "a composer that wakes after its job was removed leaves nothing" storm 8233)
skep_add_test(storm "a seed replays message for message" storm --twice 101 105)
