#pragma once

// The jobs that the owner posts, each with the means to tell whether its answer is right.

#include "client/client.hpp"
#include "tests/storm/world.hpp"

namespace skep::storm {

/// A user's kind, whose tasks' results depend on the build of its program.
inline const std::string kSumKind = "sum";
/// What a task of that kind gives in the newer build. In the older one it gives 1.
inline constexpr std::int64_t kNewerTerm = 100;
/// Its arguments as a program sees them whose tasks each give `term`.
wire::Value with_term(const wire::Value& args, std::int64_t term);

struct Errand {
  client::Order order;
  /// Its one input, unless that is empty.
  std::string input;
  /// What is wrong with a finished job's answer, or nothing.
  std::function<std::string(const client::Client&, const std::vector<client::Part>&,
                            const client::JobStatus&)>
      fault_in;
};

Errand tally_errand(World& world, std::int64_t salt);
/// A stand-in for `skep run`: each item may fail by itself, and nothing checks its result.
Errand commands_errand(std::int64_t items);
Errand sum_errand(std::int64_t tasks);

jobs::Kinds storm_kinds(const std::set<std::int64_t>& poisoned);

}  // namespace skep::storm
