skep_library(fft
  SOURCES block.cpp fft_kind.cpp line_fft.cpp outliner.cpp projection.cpp recipe.cpp roots.cpp
    split.cpp task.cpp
  PUBLIC skep::arrays
  PRIVATE PkgConfig::fftw)
