skep_library(client_core
  SOURCES blob_cache.cpp blobs.cpp cache_keeper.cpp cache_turns.cpp capacity.cpp client.cpp
          client_devices.cpp connection.cpp device_status.cpp dial.cpp drivers.cpp evacuation.cpp
          grid.cpp home.cpp invitation.cpp job.cpp job_status.cpp job_tuples.cpp leases.cpp
          listing.cpp placement.cpp posting.cpp reputation.cpp revoking.cpp session.cpp
          session_link.cpp space.cpp transfer.cpp
  PUBLIC skep::roles skep::space)
