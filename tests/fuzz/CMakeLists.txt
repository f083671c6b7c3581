add_library(skep_fuzz_targets STATIC array_targets.cpp message_target.cpp targets.cpp)
target_link_libraries(skep_fuzz_targets PUBLIC skep::web fmt::fmt)

skep_test(fuzz SOURCES property_test.cpp LIBRARIES skep_fuzz_targets)

# scripts/fuzz builds this, with clang.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE skep_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
if(NOT CMAKE_CXX_FLAGS MATCHES fuzzer)
  target_compile_options(skep_fuzz_targets PRIVATE -O0)
endif()
