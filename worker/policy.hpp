#pragma once

#include <memory>
#include <span>

#include "client/job_tuples.hpp"

namespace skep::worker {

/// What an executer has, and has in hand.
struct Hands {
  std::int64_t slots = 0;
  std::int64_t free_slots = 0;
  /// Tasks that are claimed and not yet started.
  std::int64_t queued = 0;
};

/// What to claim next.
struct Load {
  /// Best first. A claim takes from a later one only what the earlier ones lack.
  std::vector<const client::Patch*> patches;
  /// Zero claims nothing.
  std::int64_t tasks = 0;
};

/// Decides what an executer pulls. It has no socket or clock: events go in, and a load comes out.
class Policy {
 public:
  virtual ~Policy() = default;

  /// `open` are the patches that this device can work on, oldest first. It is asked after every
  /// change, and a claim that waits is replaced only if the set of patches differs.
  virtual Load choose(std::span<const client::Patch* const> open, const Hands& hands) = 0;

  virtual void claimed(const client::Run& run) = 0;
  /// A task held its slot for `took`.
  virtual void finished(const client::Run& run, std::int64_t stage, wire::Duration took) = 0;
  virtual void patch_gone(const client::Run& run) = 0;
};

/// Takes the highest priority first, and jobs of equal priority in turn. It claims one task for
/// each free slot, and a few more only of tasks so short that a round trip would idle the slot.
std::unique_ptr<Policy> make_plain_policy();

}  // namespace skep::worker
