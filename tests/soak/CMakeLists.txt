skep_add_test(soak "real processes give right answers through kills, stops and cut links"
  ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/soak.py --seconds 30)
