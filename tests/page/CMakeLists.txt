foreach(file jobs.test.js link.test.js screens.test.js)
  file(READ ${file} text)
  string(REGEX MATCHALL "story\\([ \n]*\"[^\"]+\"" cases "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  foreach(case IN LISTS cases)
    string(REGEX MATCH "\"([^\"]+)\"" quoted "${case}")
    set(name "page: ${CMAKE_MATCH_1}")
    add_test(NAME ${name}
      COMMAND node "--test-name-pattern=^${CMAKE_MATCH_1}$" ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES LABELS page TIMEOUT 300 PROCESSORS 2
      FAIL_REGULAR_EXPRESSION " pass 0" ENVIRONMENT "SKEP_PROGRAM=$<TARGET_FILE:skep>")
  endforeach()
endforeach()
