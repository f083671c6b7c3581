add_executable(storm faults.cpp main.cpp owner.cpp takers.cpp tally.cpp witness.cpp world.cpp)
target_link_libraries(storm PRIVATE skep::memory_grid fmt::fmt)
target_compile_options(storm PRIVATE -O1)
set_target_properties(storm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

skep_add_test(storm "through seeded faults the guarantees hold, and every job ends" storm 1 100)
skep_add_test(storm "a seed replays message for message" storm --twice 101 105)
