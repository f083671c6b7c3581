skep_library(memory_grid
  SOURCES machine_loop.cpp memory_grid.cpp
  PUBLIC skep::node)

skep_library(sim
  SOURCES arm.cpp bee.cpp experiment.cpp hive.cpp hive_composing.cpp scenario.cpp
  PUBLIC skep::composer skep::worker
  PRIVATE PkgConfig::toml)
