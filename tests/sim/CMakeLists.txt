skep_test(sim SOURCES fault_test.cpp job_test.cpp toy_grid.cpp LIBRARIES skep::sim)
