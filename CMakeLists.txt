cmake_minimum_required(VERSION 3.25)
project(skep VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Turns one person's devices into one computer")

option(SKEP_WERROR "Treat compiler warnings in the source as errors" OFF)
option(SKEP_PROGRAMS "Build the programs, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(SKEP_TESTS "Build the tests and the examples" ${SKEP_PROGRAMS})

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

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# A folder uses only folders listed before it. scripts/check-layers reads this list.
set(SKEP_LAYERS wire formats roles space client jobs library kernels composer worker coordinator web
  node sim cli)
set(library_layers wire roles space client jobs library)
foreach(layer IN LISTS SKEP_LAYERS)
  if(SKEP_PROGRAMS OR layer IN_LIST library_layers)
    add_subdirectory(${layer})
  endif()
endforeach()

if(SKEP_PROGRAMS)
  include(cmake/install.cmake)
  include(cmake/packages.cmake)
endif()

if(SKEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench/programs)
endif()
