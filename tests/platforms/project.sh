# Builds and runs the kind of docs/library.md and the Linda example, as an outside project.
# shellcheck shell=bash

# try_project CMAKE_CODE, where that code provides Skep.
try_project() {
  local show=(git --git-dir ~/skep.git show)
  "${show[@]}" HEAD:docs/library.md | awk '/^```/ { n++; next } n == 1' >pi.cpp
  "${show[@]}" HEAD:examples/linda.cpp >linda.cpp
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
$1
add_executable(pi pi.cpp)
target_link_libraries(pi PRIVATE skep::kind)
add_executable(linda linda.cpp)
target_link_libraries(linda PRIVATE skep::client)
END
  { cmake -B build -DCMAKE_UNITY_BUILD=ON && cmake --build build -j "$(nproc)" --target pi linda; } >build.log 2>&1 ||
    fail "it does not build"
  serve --kernel build/pi
  prints '^3\.14159' skep submit pi terms=10000000 || fail "that is not pi"
  start worker build/linda worker
  same "78498 primes below 1000000" build/linda master
}
