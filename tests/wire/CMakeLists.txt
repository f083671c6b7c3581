skep_test(wire SOURCES outside_test.cpp value_test.cpp LIBRARIES skep::links)
