skep_library(roles
  SOURCES probe_linux.cpp
  PUBLIC skep::wire)
