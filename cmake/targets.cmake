# The options of all of Skep's own source.
function(skep_warnings target)
  target_compile_definitions(${target} PRIVATE _FILE_OFFSET_BITS=64)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion
    # Designated initializers leave fields at their defaults on purpose.
    -Wno-missing-field-initializers
    # GCC 12 warns falsely about std::string concatenation (GCC bug 105651).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<BOOL:${SKEP_WERROR}>:-Werror>)
endfunction()

# skep_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...]) makes skep::NAME.
function(skep_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(skep_${name} STATIC ${arg_SOURCES})
  add_library(skep::${name} ALIAS skep_${name})
  target_include_directories(skep_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  set_target_properties(skep_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(skep_${name} PUBLIC cxx_std_20)
  target_link_libraries(skep_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} fmt::fmt)
  skep_warnings(skep_${name})
endfunction()
