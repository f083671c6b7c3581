#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "roles/machine.hpp"

namespace skep::roles {

Machine probe_machine() {
  Machine machine;
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    machine.cores = CPU_COUNT(&allowed);
  }
  machine.memory = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  if (utsname system{}; uname(&system) == 0) machine.arch = system.machine;
  return machine;
}

}  // namespace skep::roles
