file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
list(APPEND page_files ${CMAKE_CURRENT_SOURCE_DIR}/openapi.yaml)
add_custom_command(OUTPUT page_files.inc
  COMMAND ${CMAKE_COMMAND} "-Dfiles=${page_files}" -Doutput=page_files.inc
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
add_custom_target(skep_page_files DEPENDS page_files.inc)

# Apart from the rest, so that a change to the page is compiled in a second.
skep_library(page SOURCES page_files.cpp)
add_dependencies(skep_page skep_page_files)
target_include_directories(skep_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

skep_library(http
  SOURCES certificate.cpp channel.cpp exchange.cpp listener.cpp
  PUBLIC skep::client_core
  PRIVATE Boost::boost OpenSSL::SSL)

skep_library(web
  SOURCES blob_routes.cpp board.cpp call.cpp credentials.cpp download.cpp event_stream.cpp form.cpp
          guard.cpp job_form.cpp job_routes.cpp metrics.cpp page_routes.cpp receipt.cpp routes.cpp
          server.cpp tuple_routes.cpp
  PUBLIC skep::desk skep::http
  PRIVATE skep::page)
