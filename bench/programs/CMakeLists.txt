add_custom_target(bench_programs DEPENDS skep)

function(skep_bench_program name library)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ${library})
  skep_warnings(bench_${name})
  add_dependencies(bench_programs bench_${name})
endfunction()

skep_bench_program(blobs skep::client)
skep_bench_program(empty_supersteps skep::kind)
skep_bench_program(empty_tasks skep::kind)
skep_bench_program(matching skep::space)
skep_bench_program(tuples skep::client)
