skep_library(space
  SOURCES blob_folder.cpp blob_reader.cpp blob_service.cpp blob_store.cpp blob_table.cpp claims.cpp
          engine.cpp engine_batch.cpp high_water.cpp index.cpp journal.cpp memory_store.cpp
          prefix.cpp scratch_store.cpp server.cpp server_requests.cpp sessions.cpp sqlite_store.cpp
          table.cpp waiters.cpp
  PUBLIC skep::links
  PRIVATE SQLite::SQLite3)
