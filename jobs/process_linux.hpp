#pragma once

// Supervising, measuring and ending processes. A port to another system replaces process_linux.cpp.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "wire/time.hpp"

namespace skep::jobs {

/// Of all of a process's threads. Zero if it is gone.
wire::Duration processor_time(pid_t process);
/// Makes this process the parent of its descendants' orphans, so that none can slip away.
void adopt_orphans();

/// False if `SKEP_KEEP_PRIORITY` is set, as tests on a loaded machine do lest their tasks starve.
bool tasks_yield();

/// Readies this process to run other people's work: at low priority, first to go when memory runs
/// out, with no terminal, deaf to polite signals, and adopting orphans.
void become_supervisor();
/// Whether SIGTERM, SIGINT or SIGHUP has come to this supervisor from outside its own group, since
/// the last call.
bool was_told_to_stop();

/// Kills every descendant, however it detached itself, and reaps those that are children.
void end_descendants();
/// The variables that hold the usual numerical libraries to this many threads, as `NAME=value`.
std::vector<std::string> thread_limits(std::int64_t threads);

/// The resident memory of this process and its descendants.
std::int64_t resident_bytes();

/// Has the allocator keep what is freed. Otherwise each chunk of a transfer gets fresh pages from
/// the system, and faulting those in costs as much as encrypting them.
void keep_freed_memory();
/// Returns what it has kept.
void give_back_memory();

/// Raises the usual limit of 1024 open files, which one device could use up.
void allow_many_connections();

/// The path of this program, or of the one that has replaced it.
std::string own_program();

struct SharedLibrary {
  std::string path;
  /// The notes of the copy that is loaded, among them the id that its linker gave it.
  std::string notes;
};
/// The libraries that this process has loaded, in that order, but for the system's own.
std::vector<SharedLibrary> own_libraries();

}  // namespace skep::jobs
