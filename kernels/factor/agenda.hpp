#pragma once

#include "client/work.hpp"
#include "kernels/factor/batching.hpp"
#include "kernels/factor/tasks.hpp"

namespace skep::kernels::factor {

/// The state of a factor job: which stages are open, and what is still to be opened. It decides,
/// and does no arithmetic.
///
/// It stays small however many hard numbers there are. Primes go straight to the answer, searches
/// open a few at a time, and batches open in waves that stop while many composites wait.
struct Agenda {
  struct Wave {
    std::int64_t stage = 0;
    std::int64_t large_digits = 0;
    SKEP_FIELDS(stage, large_digits)
  };

  struct Search {
    /// As `Split` names it.
    std::int64_t line = 0;
    SearchPlan plan;
    /// Nothing while it waits.
    std::optional<std::int64_t> stage;
    SKEP_FIELDS(line, plan, stage)
  };

  BatchLimits limits;
  /// Tasks of one search that are on offer at a time.
  std::int64_t window = 0;
  /// The first block that no wave has had, and where it starts in the input.
  std::size_t next_block = 0;
  std::int64_t next_byte = 0;
  std::vector<Wave> waves;
  /// The open ones, then those that wait.
  std::vector<Search> searches;
  SKEP_FIELDS(limits, window, next_block, next_byte, waves, searches)

  /// Passes what a result says on to the answer. A result of a closed search is ignored.
  void take(const client::Result& result, client::Step& step);
  void end_stage(std::int64_t stage);
  /// Opens as many stages as there is room for.
  void open_stages(std::span<const Block> blocks, client::Step& step);

 private:
  void take_batch(const client::Result& result, client::Step& step);
  void open_searches(client::Step& step);
  void open_wave(std::span<const Block> blocks, client::Step& step);
  /// Digits that wait for a search, and that the open waves may add to those.
  [[nodiscard]] std::int64_t backlog() const;
};

}  // namespace skep::kernels::factor
