file(STRINGS sites_test.py cases REGEX "^    def test_")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sites_test.py)
foreach(case IN LISTS cases)
  string(REGEX MATCH "test_([a-z_]+)" method "${case}")
  string(REPLACE "_" " " name "network: ${CMAKE_MATCH_1}")
  add_test(NAME ${name} COMMAND ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/sites_test.py -k ${method})
  # Each runs alone: on a crowded machine the wait for a core would be measured as distance.
  set_tests_properties(${name} PROPERTIES
    LABELS network TIMEOUT 400 SKIP_RETURN_CODE 77 RUN_SERIAL ON
    ENVIRONMENT "SKEP_PROGRAM=$<TARGET_FILE:skep>;PYTHONPATH=${PROJECT_SOURCE_DIR}")
endforeach()
