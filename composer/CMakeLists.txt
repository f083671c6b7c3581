skep_library(composer
  SOURCES composer.cpp composition.cpp composition_fold.cpp composition_offer.cpp kind_calls.cpp
          ledger.cpp reputations.cpp windows.cpp
  PUBLIC skep::client skep::runner)
