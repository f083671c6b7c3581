skep_test(factor
  SOURCES arithmetic_test.cpp check_test.cpp factor_job.cpp input_test.cpp output_test.cpp
    plan_test.cpp
  LIBRARIES skep::factor skep::factor_front PkgConfig::gmp)
