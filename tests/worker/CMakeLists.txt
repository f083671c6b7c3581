skep_test(worker SOURCES forager_test.cpp planner_test.cpp LIBRARIES skep::worker)
