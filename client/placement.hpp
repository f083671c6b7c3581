#pragma once

#include <span>

#include <set>
#include "client/job_tuples.hpp"

// Where jobs are placed, and which wait for room.

namespace skep::client {

struct Weighted {
  std::string name;
  double weight = 0;
};

/// Weighted consistent hashing: each node gets keys in exact proportion to its weight, and a node
/// that joins takes keys only for itself. There must be a node.
const Weighted& place(std::string_view key, std::span<const Weighted> nodes);

/// Places `group` on a cluster, and then `member` on one of its devices, both by their power.
/// Empty if there is no crew.
Placement place_in_two_levels(std::string_view group, std::string_view member,
                              std::span<const Pace> crew);

/// The keys of the runs that wait in the ready queue, because with those ahead of them they would
/// overfill the grid's memory. The patches are given by when they opened.
std::set<std::string> runs_waiting_for_memory(
    const std::multimap<wire::Instant, const Patch*>& patches);

}  // namespace skep::client
