skep_library(space
  SOURCES blob_folder.cpp blob_service.cpp blob_table.cpp claims.cpp engine.cpp engine_batch.cpp
          index.cpp journal.cpp memory_store.cpp prefix.cpp server.cpp server_requests.cpp sessions.cpp
          sqlite_store.cpp table.cpp waiters.cpp
  PUBLIC skep::links
  PRIVATE SQLite::SQLite3)
