add_library(sync_recorder MODULE sync_recorder.cpp)
target_compile_options(sync_recorder PRIVATE -O0 -fno-sanitize=all)
target_link_options(sync_recorder PRIVATE -fno-sanitize=all
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/sync_recorder.map)
set_target_properties(sync_recorder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(topic backup full_disk power_cut)
  skep_python_test(durability ${topic}_test.py)
endforeach()
