skep_library(matmul
  SOURCES compute.cpp freivalds.cpp matmul_kind.cpp split.cpp task.cpp
  PUBLIC skep::arrays
  PRIVATE PkgConfig::openblas)
