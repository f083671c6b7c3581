skep_library(worker
  SOURCES attempt.cpp calibration.cpp checkpoints.cpp executer.cpp logbook.cpp plain_policy.cpp
          reporter.cpp slots.cpp commands/checkpoint_file.cpp commands/child.cpp
          commands/command_kind.cpp commands/execution.cpp commands/workspace.cpp
  PUBLIC skep::client skep::runner
  PRIVATE skep::run)
