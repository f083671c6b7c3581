cmake_minimum_required(VERSION 3.25)
project(skep VERSION 0.1.0 LANGUAGES CXX)

option(SKEP_WERROR "Treat compiler warnings in the source as errors" OFF)
option(SKEP_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A unity build makes one unit of each target, so adding a file never regroups the others.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# A folder uses only folders listed before it. scripts/check-layers reads this list.
set(SKEP_LAYERS wire formats roles space client jobs library kernels composer worker coordinator web
  node sim cli)
foreach(layer IN LISTS SKEP_LAYERS)
  add_subdirectory(${layer})
endforeach()

if(SKEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench/programs)
endif()
