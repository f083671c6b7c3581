# Everything comes from the system; scripts/install-packages names the Debian packages.
include(${CMAKE_CURRENT_LIST_DIR}/library_dependencies.cmake)
if(NOT SKEP_PROGRAMS)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(maxminddb REQUIRED IMPORTED_TARGET libmaxminddb)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(qrencode REQUIRED IMPORTED_TARGET libqrencode)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

# The numerical libraries, which only skep-kernel links.
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmpxx gmp)
find_library(SKEP_ECM_LIBRARY ecm REQUIRED)
find_library(SKEP_PARI_LIBRARY pari REQUIRED)
