# What users' programs link. skep::kind needs neither ZeroMQ, SQLite nor the ciphers.
skep_library(client SOURCES client.cpp space.cpp PUBLIC skep::wire PRIVATE skep::custom_front)
skep_library(kind SOURCES bsp.cpp kind.cpp PUBLIC skep::wire PRIVATE skep::jobs)
foreach(target skep_client skep_kind)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
endforeach()
