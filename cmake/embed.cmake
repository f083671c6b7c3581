# Writes `output`: an initializer {"NAME", "TEXT"sv} for each of `files`.
set(table "")
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND table "{\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE "${output}" "${table}")
