add_subdirectory(factor)
add_subdirectory(fft)
add_subdirectory(matmul)
