add_subdirectory(factor)
add_subdirectory(fft)
add_subdirectory(matmul)

add_executable(skep-kernel main.cpp)
target_link_libraries(skep-kernel PRIVATE skep::factor skep::fft skep::matmul)
skep_warnings(skep-kernel)
