add_subdirectory(factor)
add_subdirectory(fft)
add_subdirectory(matmul)

add_executable(skep-kernel calibration.cpp main.cpp)
target_link_libraries(skep-kernel PRIVATE skep::factor skep::fft skep::matmul
  PkgConfig::fftw PkgConfig::gmp PkgConfig::openblas)
skep_warnings(skep-kernel)
