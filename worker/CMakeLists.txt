skep_library(worker
  SOURCES attempt.cpp calibration.cpp checkpoints.cpp deadlines.cpp executer.cpp forager.cpp
          forager_choice.cpp forager_endgame.cpp history.cpp logbook.cpp reporter.cpp slots.cpp
          spares.cpp task_news.cpp commands/checkpoint_file.cpp commands/child.cpp
          commands/command_kind.cpp commands/execution.cpp commands/missing_program.cpp
          commands/workspace.cpp
  PUBLIC skep::client_core skep::runner
  PRIVATE skep::run)
