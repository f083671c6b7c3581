#include "worker/reporter.hpp"

#include <fmt/core.h>

#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::worker {
namespace {

using client::Verdict;

/// A device that is unable gives the task back, so that it keeps its place in line.
wire::Change let_go(const Reporter::Item& item) {
  const Holding& holding = item.holding;
  if (item.report.verdict == Verdict::unable) return wire::Release{holding.claim, {holding.tuple}};
  return wire::Complete{holding.claim, {holding.tuple}};
}

/// A blob that such a report lacks is an output, which a restarted server has let go. Nobody is at
/// fault, and the task runs again.
bool names_only_its_uploads(const Reporter::Item& item) {
  std::vector<wire::BlobRef> named;
  wire::collect_blobs(item.report.result.value, named);
  return item.pin && named.empty();
}

void turn_into_crash(client::Report& report, const wire::Error& error) {
  report.verdict = Verdict::crashed;
  report.result.value = {};
  report.result.outputs.clear();
  report.result.failure = fmt::format("its result could not be stored: {}", error.what());
}

}  // namespace

void Reporter::add(const client::Run& run, Item item, std::size_t coming) {
  auto& [key, line] = *lines_.try_emplace(run.key(), grid_.loop(), run).first;
  line.items.push_back(std::move(item));
  line.coming = coming;
  if (!line.sending) send_or_gather(key);
}

void Reporter::send_or_gather(const std::string& key) {
  Line& line = lines_.at(key);
  // They go half-way through, so that the tasks which they make room for are on offer in time.
  if (line.singly > 0 || line.items.size() >= line.coming) return send(key);
  if (!line.gathering.running()) line.gathering.start(kGathering, [this, key] { send(key); });
}

void Reporter::send(const std::string& key) {
  Line& line = lines_.at(key);
  line.gathering.stop();
  line.sending = true;
  const client::Run& run = line.run;
  wire::Batch batch;
  wire::ClaimId guarded{};
  std::size_t count = 0;
  const std::size_t most = line.singly > 0 ? 1 : line.items.size();
  for (std::size_t bytes = 0; count < most && bytes < wire::limits::kPageBytes; ++count) {
    Item& item = line.items[count];
    wire::Put put = client::put_report(run, item.report);
    if (auto size = wire::attempt([&] { return wire::checked_size(put.tuple); })) {
      bytes += *size;
    } else {
      turn_into_crash(item.report, size.error());
      put = client::put_report(run, item.report);
    }
    batch.changes.emplace_back(std::move(put));
    if (item.tidy) batch.changes.push_back(*item.tidy);
    if (item.pin) batch.unpin.push_back(*item.pin);
    if (run.work != run.results) continue;
    batch.changes.push_back(let_go(item));
    // Only the server knows whether the lease has lapsed meanwhile, so it is asked.
    if (item.report.verdict == Verdict::done && !item.report.late &&
        item.holding.claim != wire::ClaimId::none &&
        std::exchange(guarded, item.holding.claim) != item.holding.claim) {
      batch.guards.emplace_back(wire::Holds{guarded});
    }
  }
  grid_.at(run.results)
      .commit(std::move(batch), line.lifetime.bind([this, key, count](const auto& outcome) {
        sent(key, count, outcome);
      }));
}

void Reporter::sent(const std::string& key, std::size_t count,
                    const wire::Expected<wire::Applied>& outcome) {
  Line& line = lines_.at(key);
  const client::Run run = line.run;
  if (outcome.failed_with(wire::Code::stale)) return send(key);  // A report's key makes that safe.
  if (outcome.failed_with(wire::Code::missing_blob) && count == 1 &&
      names_only_its_uploads(line.items.front())) {
    const Item& item = line.items.front();
    grid_.at(run.work).commit(
        {.changes = {wire::Release{item.holding.claim, {item.holding.tuple}}}});
    grid_.at(run.results).commit({.unpin = {*item.pin}});
  } else if (outcome.failed_with(wire::Code::missing_blob)) {
    if (count == 1) turn_into_crash(line.items.front().report, outcome.error());
    line.singly = std::max(line.singly, count);
    return send(key);
  }

  // The report goes again, marked as late. A guest's is refused even then.
  if (outcome.failed_with(wire::Code::lapsed) &&
      (count > 1 || !std::exchange(line.items.front().report.late, true))) {
    line.singly = std::max(line.singly, count);
    return send(key);
  }

  std::vector<Item> items;
  for (; items.size() < count; line.items.pop_front())
    items.push_back(std::move(line.items.front()));
  line.singly -= std::min(line.singly, count);
  if (outcome && run.work != run.results) {
    wire::Batch batch;
    for (const Item& item : items) batch.changes.push_back(let_go(item));
    grid_.at(run.work).commit(std::move(batch));
  }
  line.sending = false;
  line.items.empty() ? static_cast<void>(lines_.erase(key)) : send_or_gather(key);
  if (outcome.failed_with(wire::Code::no_space) || grid_.has_departed(run.results)) run_over_(run);
  for (const Item& item : items) item.done();
}

}  // namespace skep::worker
