find_package(doctest REQUIRED)
set(SKEP_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has NumPy, SciPy and soundfile")

add_subdirectory(support)

# Tasks have the lowest priority, and would starve beside other tests.
set(SKEP_TEST_ENVIRONMENT "SKEP_KEEP_PRIORITY=1;SKEP_PROGRAM=$<TARGET_FILE:skep>;PYTHONPATH=${PROJECT_SOURCE_DIR}")

# skep_add_test(SUITE SENTENCE COMMAND...) makes one CTest test.
function(skep_add_test suite sentence)
  add_test(NAME "${suite}: ${sentence}" COMMAND ${ARGN})
  set_tests_properties("${suite}: ${sentence}" PROPERTIES
    LABELS ${suite} TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${SKEP_TEST_ENVIRONMENT}")
endfunction()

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

# skep_python_test(SUITE FILE [PROPERTY VALUE]...) makes one CTest test of each unittest method.
function(skep_python_test suite file)
  file(STRINGS ${file} cases REGEX "^    def test_")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  foreach(case IN LISTS cases)
    string(REGEX MATCH "test_([a-z0-9_]+)" method "${case}")
    string(REPLACE "_" " " name ${CMAKE_MATCH_1})
    skep_add_test(${suite} ${name} ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} -k *.${method})
    set_tests_properties("${suite}: ${name}" PROPERTIES FAIL_REGULAR_EXPRESSION "Ran 0 tests" ${ARGN})
  endforeach()
endfunction()

foreach(suite wire formats roles space client factor arrays composer worker coordinator sim storm
              fuzz system durability releases limits web faults page examples network samples soak)
  add_subdirectory(${suite})
endforeach()
