skep_library(wire
  SOURCES codec.cpp content.cpp fields.cpp file.cpp process_linux.cpp range_set.cpp template.cpp
          text.cpp value.cpp value_builder.cpp
  PRIVATE Boost::headers)

# Apart from the above, so that a kernel program needs neither ZeroMQ nor the ciphers.
skep_library(links
  SOURCES address.cpp asio_loop.cpp backlog.cpp checksums.cpp json.cpp keys.cpp log.cpp loop.cpp
          manual_loop.cpp memory_link.cpp messages.cpp resolver.cpp stream.cpp tunnel.cpp
          zmq_link.cpp zmq_listener.cpp zmq_socket.cpp
  PUBLIC skep::wire Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto PkgConfig::sodium PkgConfig::xxhash PkgConfig::zmq
          spdlog::spdlog nlohmann_json::nlohmann_json)
target_compile_definitions(skep_links PRIVATE SKEP_RELEASE="${PROJECT_VERSION}")
