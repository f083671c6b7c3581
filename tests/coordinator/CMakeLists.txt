skep_test(coordinator SOURCES placement_test.cpp survey_test.cpp LIBRARIES skep::coordinator)
