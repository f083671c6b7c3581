add_library(skep_test_support STATIC kind_driver.cpp main.cpp)
target_link_libraries(skep_test_support PUBLIC doctest::doctest fmt::fmt skep::jobs)
target_compile_definitions(skep_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(skep_test_support PRIVATE -O0)
