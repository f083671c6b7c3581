set(SKEP_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has NumPy, SciPy and soundfile")

add_test(NAME "samples: public files on a grid of two workers"
  COMMAND ${SKEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/samples_test.py)
set_tests_properties("samples: public files on a grid of two workers" PROPERTIES
  LABELS samples TIMEOUT 600 SKIP_RETURN_CODE 77 PROCESSORS 2
  ENVIRONMENT "SKEP_PROGRAM=$<TARGET_FILE:skep>;PYTHONPATH=${PROJECT_SOURCE_DIR}")
