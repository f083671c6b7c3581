skep_library(worker
  SOURCES attempt.cpp executer.cpp logbook.cpp plain_policy.cpp reporter.cpp slots.cpp
  PUBLIC skep::client skep::runner)
