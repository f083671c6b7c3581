# `cmake --install`. The component `programs` is all that a device needs, and `library` is for
# building against Skep.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
install(TARGETS skep)
# node/kernels.cpp looks for it there, wherever the prefix is.
install(TARGETS skep-kernel DESTINATION libexec/skep)
install(FILES packaging/skep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/skep.bash RENAME skep
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# zsh looks in the first under /usr, and in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES packaging/skep.zsh RENAME _skep DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/skep)
set(detail_folder ${CMAKE_INSTALL_INCLUDEDIR}/skep/detail)
install(
  TARGETS skep_client skep_kind skep_client_core skep_custom_front skep_jobs skep_links skep_roles
          skep_space skep_wire
  EXPORT skep
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/skep
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${detail_folder})
install(DIRECTORY library/skep DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES wire/error.hpp wire/fields.hpp wire/template.hpp wire/text.hpp wire/time.hpp
              wire/value.hpp DESTINATION ${detail_folder}/wire)
install(EXPORT skep NAMESPACE skep:: FILE skepTargets.cmake DESTINATION ${package_folder})
# Every later release serves a program that was written for an earlier one.
write_basic_package_version_file(skepConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/skepConfig.cmake cmake/library_dependencies.cmake
              ${PROJECT_BINARY_DIR}/skepConfigVersion.cmake DESTINATION ${package_folder})

add_custom_target(installable DEPENDS skep skep_client skep_kind)
