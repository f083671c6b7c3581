skep_test(system
  SOURCES crash_test.cpp job_test.cpp output_folder_test.cpp pairing_test.cpp placement_test.cpp
          politeness_test.cpp process.cpp roaming_test.cpp run_test.cpp schedule_test.cpp
          servers_test.cpp
          stalling_relay.cpp test_grid.cpp topology_test.cpp tuple_test.cpp
  LIBRARIES skep::links skep::run)
find_library(SKEP_FAKETIME libfaketimeMT.so.1 PATH_SUFFIXES faketime)
target_compile_definitions(system_test PRIVATE SKEP_PROGRAM="$<TARGET_FILE:skep>"
  SKEP_FAKETIME="${SKEP_FAKETIME}")
add_dependencies(system_test skep)
