skep_library(composer
  SOURCES composer.cpp composition.cpp composition_fold.cpp composition_offer.cpp forecast.cpp
          held_failures.cpp kind_calls.cpp ledger.cpp reputations.cpp seating.cpp
          superstep_conductor.cpp task_conductor.cpp tremble.cpp windows.cpp
  PUBLIC skep::client_core skep::runner)
