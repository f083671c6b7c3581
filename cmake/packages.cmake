# CPack makes a .deb of each component. scripts/package runs it.
set(SKEP_MAINTAINER "The Skep developers" CACHE STRING "The packages' Maintainer field")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT ${SKEP_MAINTAINER})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME skep)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The server, the worker and the command line.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# For recordings other than WAV, AIFF and FLAC.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS ffmpeg)
# `skep service` needs a user's systemd, which these start.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS "libpam-systemd, dbus-user-session")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libskep-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ library, for tuples and for kinds of job of your own.")
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS libboost-dev libfmt-dev libsodium-dev
  libspdlog-dev libsqlite3-dev libssl-dev libxxhash-dev libzmq3-dev nlohmann-json3-dev pkgconf)

include(CPack)
