skep_test(space SOURCES database_test.cpp engine_test.cpp model_test.cpp server_test.cpp
  LIBRARIES skep::space SQLite::SQLite3)
