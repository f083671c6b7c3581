add_executable(skep
  answer.cpp backup_commands.cpp command.cpp connect.cpp console.cpp device_commands.cpp
  devices_command.cpp doctor_command.cpp invite_command.cpp job_commands.cpp main.cpp
  membership_commands.cpp minder.cpp numerical_commands.cpp numerical_presenters.cpp outline.cpp
  pilots_command.cpp progress.cpp qr_code.cpp run_commands.cpp run_outputs.cpp signals.cpp
  sim_command.cpp submit.cpp submit_by_reference.cpp submit_command.cpp topology_command.cpp
  tuple_commands.cpp tuple_text.cpp)
target_link_libraries(skep PRIVATE skep::node skep::sim CLI11::CLI11 fmt::fmt PkgConfig::qrencode)
skep_warnings(skep)
add_dependencies(skep skep-kernel)
