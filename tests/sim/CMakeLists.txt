skep_test(sim
  SOURCES device_test.cpp fault_test.cpp guest_test.cpp job_test.cpp relay_test.cpp
          scheduling_test.cpp servers_test.cpp
          simulator_test.cpp toy_grid.cpp
  LIBRARIES skep::memory_grid skep::sim)
