skep_test(sim SOURCES device_test.cpp fault_test.cpp guest_test.cpp job_test.cpp toy_grid.cpp LIBRARIES skep::sim)
