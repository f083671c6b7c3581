skep_test(coordinator SOURCES pilot_policy_test.cpp placement_test.cpp survey_test.cpp LIBRARIES skep::coordinator)
