skep_test(composer SOURCES ledger_test.cpp LIBRARIES skep::composer)
