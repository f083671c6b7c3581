skep_library(run
  SOURCES bundle.cpp collector.cpp deliveries.cpp draft.cpp gather.cpp items.cpp logs.cpp
          output_folder.cpp script.cpp spool.cpp substitution.cpp
  PUBLIC skep::jobs
  PRIVATE skep::formats skep::links)
