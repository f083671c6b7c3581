skep_library(node
  SOURCES addresses_linux.cpp config_file.cpp daemon.cpp device.cpp private_grid.cpp root.cpp
          root_gate.cpp settings.cpp
  PUBLIC skep::composer skep::worker
  PRIVATE skep::roles PkgConfig::toml)
