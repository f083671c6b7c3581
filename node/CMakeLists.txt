skep_library(node
  SOURCES addresses_linux.cpp archived.cpp backup.cpp beacon.cpp branch.cpp config_file.cpp
          daemon.cpp device.cpp front_door.cpp guest_rules.cpp kernels.cpp member_gate.cpp
          neighbourhood.cpp pilot_rules.cpp private_grid.cpp retention.cpp revocations.cpp root.cpp
          root_gate.cpp service_linux.cpp settings.cpp
  PUBLIC skep::composer skep::coordinator skep::web
  PRIVATE PkgConfig::toml)
