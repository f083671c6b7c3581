# skep_example(NAME LIBRARY) builds NAME.cpp as a user would. tests/examples runs them.
function(skep_example name library)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${library})
  skep_warnings(example_${name})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

skep_example(linda skep::client)
skep_example(mandelbrot skep::kind)
skep_example(heat skep::kind)
skep_example(sample_sort skep::kind)
