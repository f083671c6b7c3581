skep_library(factor
  SOURCES agenda.cpp batching.cpp check.cpp curves.cpp execute.cpp factor_kind.cpp factor_table.cpp
    pari_factor.cpp reduction.cpp schedule.cpp words.cpp
  PUBLIC skep::jobs
  PRIVATE skep::factor_front ${SKEP_ECM_LIBRARY} ${SKEP_PARI_LIBRARY} PkgConfig::gmp)

# PARI's macros would leak into the files that followed it.
set_source_files_properties(pari_factor.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
