#include "composer/windows.hpp"

namespace skep::composer {
namespace {

constexpr std::int64_t kWidestWindow = 16'384;
/// Few enough that executers can start on the first while the rest are made.
constexpr std::size_t kTasksPerCall = 256;

}  // namespace

void Windows::update(const Ledger& ledger, const Ledger::Round& round) {
  for (const TaskId task : round.again) {
    Window& window = windows_[task.stage];
    if (window.open.contains(task.index)) window.to_replace.insert(task.index);
  }
  for (const TaskId task : round.again_if_missing) {
    Window& window = windows_[task.stage];
    if (window.open.contains(task.index)) window.to_offer.insert(task.index);
  }
  for (const TaskId task : round.settled) {
    Window& window = windows_[task.stage];
    for (auto* set : {&window.open, &window.to_offer, &window.to_replace}) set->erase(task.index);
  }
  if (round.reopened) {
    Window& window = windows_[round.reopened->stage];
    window.cursor = std::min(window.cursor, round.reopened->index);
  }
  std::erase_if(windows_, [&](const auto& entry) { return ledger.stage(entry.first) == nullptr; });

  for (const client::StageProgress& progress : ledger.record().stages) {
    if (!is_open(progress)) continue;
    Window& window = windows_[progress.stage.number];
    while (std::ssize(window.open) < std::min(progress.stage.window, kWidestWindow)) {
      const std::int64_t index = progress.settled.next_missing(window.cursor);
      if (index == progress.stage.tasks) break;
      if (window.open.insert(index).second) window.to_offer.insert(index);
      window.cursor = index + 1;
    }
  }
}

void Windows::audit(const std::set<std::string>& keys) {
  for (auto& [stage, window] : windows_) {
    window.to_offer.clear();
    for (const std::int64_t index : window.open) {
      if (!keys.contains(client::task_key(stage, index))) window.to_offer.insert(index);
    }
  }
}

std::optional<Windows::Due> Windows::next() const {
  for (const auto& [stage, window] : windows_) {
    Due due{.stage = stage,
            .replace = !window.to_replace.empty(),
            .offered_below = window.offered_below};
    for (const std::int64_t index : due.replace ? window.to_replace : window.to_offer) {
      due.indexes.push_back(index);
      if (due.indexes.size() == kTasksPerCall) break;
    }
    if (!due.indexes.empty()) return due;
  }
  return std::nullopt;
}

void Windows::offered(const Due& due) {
  Window& window = windows_.at(due.stage);
  for (const std::int64_t index : due.indexes) {
    window.offered_below = std::max(window.offered_below, index + 1);
    window.to_offer.erase(index);
    window.to_replace.erase(index);
  }
}

std::size_t Windows::size() const {
  std::size_t tasks = 0;
  for (const auto& [stage, window] : windows_) tasks += window.open.size();
  return tasks;
}

}  // namespace skep::composer
