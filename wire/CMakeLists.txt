skep_library(wire
  SOURCES codec.cpp content.cpp fields.cpp file.cpp text.cpp value.cpp
  PRIVATE Boost::headers)
