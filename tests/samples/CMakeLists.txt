skep_add_test(samples "public files on a grid of two workers"
  ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/samples_test.py)
