skep_library(factor_front
  SOURCES blocks.cpp builder.cpp expression.cpp line.cpp printer.cpp
  PUBLIC skep::jobs
  PRIVATE Boost::headers)
