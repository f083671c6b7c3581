skep_test(arrays
  SOURCES fft_test.cpp matmul_test.cpp matrix.cpp peaks_test.cpp samples_test.cpp split_test.cpp
  LIBRARIES skep::fft skep::matmul)
