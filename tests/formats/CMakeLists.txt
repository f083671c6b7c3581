skep_test(formats
  SOURCES read_test.cpp samples_test.cpp table_test.cpp write_test.cpp zip_test.cpp
  LIBRARIES skep::formats PkgConfig::sndfile)
