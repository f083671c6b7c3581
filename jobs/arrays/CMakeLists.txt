skep_library(arrays
  SOURCES blocks.cpp buffer.cpp fft.cpp integers.cpp matmul.cpp outline.cpp peaks.cpp secret.cpp sizing.cpp
    tiles.cpp
  PUBLIC skep::formats skep::jobs)
