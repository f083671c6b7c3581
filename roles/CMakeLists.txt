skep_library(roles
  SOURCES chooser.cpp probe_linux.cpp score.cpp sysfs_linux.cpp
  PUBLIC skep::wire)
