skep_test(system
  SOURCES crash_test.cpp job_test.cpp kind_test.cpp library_test.cpp output_folder_test.cpp
          packaging_test.cpp
          pairing_test.cpp placement_test.cpp politeness_test.cpp process.cpp roaming_test.cpp
          run_test.cpp schedule_test.cpp servers_test.cpp stalling_relay.cpp test_grid.cpp
          topology_test.cpp tuple_test.cpp
  LIBRARIES skep::client skep::links skep::run)
find_library(SKEP_FAKETIME libfaketimeMT.so.1 PATH_SUFFIXES faketime)
target_compile_definitions(system_test PRIVATE SKEP_PROGRAM="$<TARGET_FILE:skep>"
  SKEP_SOURCE="${PROJECT_SOURCE_DIR}"
  SKEP_FAKETIME="${SKEP_FAKETIME}" SKEP_TRIAL_KERNEL="$<TARGET_FILE:trial_kernel>")
add_dependencies(system_test skep trial_kernel)

add_executable(trial_kernel kernel/main.cpp)
target_link_libraries(trial_kernel PRIVATE skep::kind)
target_compile_options(trial_kernel PRIVATE -O0)
set_target_properties(trial_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
