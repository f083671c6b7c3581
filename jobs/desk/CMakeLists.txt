skep_library(desk
  SOURCES clerk.cpp inputs.cpp job_files.cpp preview.cpp run_files.cpp share.cpp submission.cpp
  PUBLIC skep::arrays skep::client_core skep::custom_front skep::factor_front skep::run)
