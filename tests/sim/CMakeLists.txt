skep_test(sim
  SOURCES checkpoint_test.cpp device_test.cpp fault_test.cpp guest_test.cpp job_test.cpp keeping_test.cpp relay_test.cpp
          scheduling_test.cpp servers_test.cpp
          simulator_test.cpp toy_grid.cpp
  LIBRARIES skep::memory_grid skep::sim)
# The linker would use its unoptimised copies of the standard templates for the libraries too.
target_compile_options(sim_test PRIVATE -Og)
