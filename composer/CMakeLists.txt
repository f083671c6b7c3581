skep_library(composer
  SOURCES composer.cpp composition.cpp composition_fold.cpp composition_offer.cpp forecast.cpp
          kind_calls.cpp ledger.cpp reputations.cpp tremble.cpp windows.cpp
  PUBLIC skep::client skep::runner)
