# find_package(skep) gives skep::client and skep::kind. The other targets are theirs, and may change.
include(${CMAKE_CURRENT_LIST_DIR}/library_dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/skepTargets.cmake)
