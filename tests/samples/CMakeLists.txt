set(name "samples: public files on a grid of two workers")
add_test(NAME ${name} COMMAND ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/samples_test.py)
# It runs alone, because kernels have the lowest priority and would starve beside other tests.
set_tests_properties(${name} PROPERTIES
  LABELS samples TIMEOUT 900 SKIP_RETURN_CODE 77 RUN_SERIAL ON
  ENVIRONMENT "SKEP_PROGRAM=$<TARGET_FILE:skep>;PYTHONPATH=${PROJECT_SOURCE_DIR}")
