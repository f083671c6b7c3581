find_package(doctest REQUIRED)
set(SKEP_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has NumPy, SciPy and soundfile")

add_subdirectory(support)

# skep_test(NAME SOURCES ... LIBRARIES ...) makes one doctest program, and one CTest test of each
# of its cases.
function(skep_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE skep_test_support ${arg_LIBRARIES})
  # Tests spend their time in the libraries, so optimising them would only slow the build.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}_cases.cmake)
  file(GENERATE OUTPUT ${script} CONTENT "set(suite ${name})
set(program \"$<TARGET_FILE:${name}_test>\")
include(\"${PROJECT_SOURCE_DIR}/cmake/list_cases.cmake\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

foreach(suite wire formats roles space client factor arrays composer worker coordinator sim system network samples)
  add_subdirectory(${suite})
endforeach()
