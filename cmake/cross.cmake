# A toolchain file for Debian's cross compilers and multiarch libraries. SKEP_TRIPLET is such as
# aarch64-linux-gnu.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SKEP_TRIPLET)
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX REPLACE "-.*" "" CMAKE_SYSTEM_PROCESSOR "${SKEP_TRIPLET}")
set(CMAKE_CXX_COMPILER ${SKEP_TRIPLET}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${SKEP_TRIPLET})
set(PKG_CONFIG_EXECUTABLE ${SKEP_TRIPLET}-pkg-config)
# On ARM, GCC would note hundreds of times that its release 7 changed how arguments are passed.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
