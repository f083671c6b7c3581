skep_test(composer SOURCES ledger_test.cpp seating_test.cpp LIBRARIES skep::composer)
