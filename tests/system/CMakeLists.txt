skep_test(system
  SOURCES crash_test.cpp job_test.cpp output_folder_test.cpp pairing_test.cpp placement_test.cpp
          process.cpp run_test.cpp test_grid.cpp tuple_test.cpp
  LIBRARIES skep::links skep::run)
target_compile_definitions(system_test PRIVATE SKEP_PROGRAM="$<TARGET_FILE:skep>")
add_dependencies(system_test skep)
