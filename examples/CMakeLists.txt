foreach(name blobs tuples work_queue)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE skep::client)
  skep_warnings(example_${name})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  add_test(NAME "example: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:skep> $<TARGET_FILE:example_${name}>
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.expected)
  set_tests_properties("example: ${name}" PROPERTIES LABELS example TIMEOUT 120)
endforeach()
