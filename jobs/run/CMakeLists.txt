skep_library(run
  SOURCES bundle.cpp collector.cpp draft.cpp gather.cpp items.cpp logs.cpp output_folder.cpp
          substitution.cpp
  PUBLIC skep::jobs
  PRIVATE skep::formats)
