skep_library(coordinator
  SOURCES atlas.cpp clusters.cpp graph.cpp pilot_policy.cpp pilots.cpp prober.cpp relay.cpp
          relayed_blobs.cpp relayed_run.cpp relayed_run_upward.cpp slurm.cpp survey.cpp surveyor.cpp
  PUBLIC skep::worker
  PRIVATE PkgConfig::maxminddb)
