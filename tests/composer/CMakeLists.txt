skep_test(composer SOURCES bundle_test.cpp ledger_test.cpp seating_test.cpp LIBRARIES skep::composer)
