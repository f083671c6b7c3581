# Run by CTest: makes a test of each case in the doctest `program`, labelled `suite`.
cmake_policy(VERSION 3.25)
if(NOT EXISTS "${program}")
  add_test("${suite}: not built" "${program}")
  set_tests_properties("${suite}: not built" PROPERTIES LABELS ${suite})
  return()
endif()
execute_process(COMMAND "${program}" --list-test-cases --no-intro
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE ";" "?" listing "${listing}")
string(REPLACE "\n" ";" cases "${listing}")
list(FILTER cases EXCLUDE REGEX "^(=+|.doctest.*|)$")
foreach(case IN LISTS cases)
  # doctest splits its filter at commas, and ? matches any character.
  string(REGEX REPLACE "[,\\\\]" "?" filter "${case}")
  add_test("${suite}: ${case}" "${program}" "--test-case=${filter}")
  set_tests_properties("${suite}: ${case}" PROPERTIES LABELS ${suite} TIMEOUT 900 ENVIRONMENT SKEP_KEEP_PRIORITY=1
    SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
