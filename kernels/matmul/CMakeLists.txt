skep_library(matmul
  SOURCES compute.cpp freivalds.cpp integer_product.cpp matmul_kind.cpp split.cpp task.cpp
  PUBLIC skep::arrays
  PRIVATE PkgConfig::openblas)
target_compile_options(skep_matmul PRIVATE -fopenmp-simd)
