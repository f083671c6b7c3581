#pragma once

#include <set>

#include "client/client.hpp"
#include "client/home.hpp"
#include "coordinator/pilot_policy.hpp"
#include "coordinator/slurm.hpp"

namespace skep::coordinator {

/// Keeps ordinary workers in Slurm's queue while the grid has a backlog.
///
/// A pilot has one random name: as a device, as a Slurm job, and as the folder in this home that
/// holds its credential. The folder comes first and goes last, so a restart finds all that is its
/// own.
class Pilots {
 public:
  struct Options {
    std::int64_t most = 1;
    client::Abilities abilities;
    std::vector<std::string> device_options;
    std::vector<std::string> sbatch_options;
    /// Where compute nodes find the root, if not where it says.
    std::vector<std::string> addresses;
  };

  /// Throws `wire::BadInput` if another process is looking after this home's pilots.
  Pilots(const client::Home& home, client::Client client, Options options);

  static std::string script(const client::Home& home, const std::string& name,
                            const Options& options);

  /// Clears away after those that have ended, and submits or withdraws others. Throws `wire::Error`
  /// if Slurm or the grid does not answer, and may then be called again.
  void tend(wire::Instant now);
  /// Cancels them all, and clears away after those that have ended. True once none is left.
  bool recall();
  /// Only cancels them, for a device that the grid no longer admits.
  void abandon() const;

 private:
  /// Gives those that are still in the queue.
  std::vector<slurm::Job> clear_away(std::optional<wire::Instant> now);
  void launch();
  void retire(const std::string& name);

  const client::Home& home_;
  client::Client client_;
  Options options_;
  wire::File lock_;
  PilotPolicy policy_;
  /// Those that this process has submitted, and has neither seen working nor withdrawn.
  std::set<std::string> unproven_;
};

}  // namespace skep::coordinator
