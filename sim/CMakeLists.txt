skep_library(sim
  SOURCES memory_grid.cpp
  PUBLIC skep::node)
