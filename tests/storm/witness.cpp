#include "tests/storm/witness.hpp"

#include <fmt/core.h>

#include "composer/ledger.hpp"
#include "space/table.hpp"
#include "wire/codec.hpp"

namespace skep::storm {
namespace {

/// What the rows of spaces and of tuples have.
struct StoredRow {
  std::string name;
  std::string space;
  std::string key;
  wire::Tuple tuple;
  std::optional<wire::Duration> expires;
  SKEP_FIELDS(name, space, key, tuple, expires)
};

StoredRow read_row(const space::Row& row) {
  return wire::from_value<StoredRow>(wire::decode(row.body));
}

}  // namespace

Witness::Witness(World& world) : world_(world) {
  for (const World::Machine& machine : world.machines) {
    world.grid.store(machine.name).committed =
        [this, &name = machine.name](const space::Delta& delta) { see(name, delta); };
  }
}

Witness::~Witness() {
  for (const World::Machine& machine : world_.machines)
    world_.grid.store(machine.name).committed = nullptr;
}

void Witness::see(const std::string& server, const space::Delta& delta) {
  std::set<std::string> removed;
  for (const auto& [id, row] : delta) {
    if (const auto place = checkpoint_rows_.extract({server, id})) removed.insert(place.mapped());
    if (!row || row->kind != space::RowKind::tuple) continue;
    if (row->body.find("fingerprint") == std::string::npos &&
        row->body.find("sequence") == std::string::npos)
      continue;
    const StoredRow stored = read_row(*row);
    if (const auto record = client::body_of<client::Record>(stored.tuple)) see(*record);
    // A relay's own copies are replaced by those that come down.
    if (const auto checkpoint = client::body_of<client::Checkpoint>(stored.tuple);
        checkpoint && stored.space.find('-') == std::string::npos) {
      const std::string place = checkpoint_rows_[{server, id}] = stored.space + " " + stored.key;
      removed.erase(place);
      see(place, *checkpoint);
    }
  }
  for (const std::string& place : removed) checkpoints_.erase(place);
}

void Witness::see(const client::Record& record) {
  const client::Record before =
      std::exchange(records_.try_emplace(record.run.uid, record).first->second, record);
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) world_.violated(fmt::format("job {}: {}", record.run.job, what));
  };
  if (record.state != before.state || record.epoch != before.epoch)
    world_.note("record changed", fmt::format("{} is {}, with {} in epoch {}. {}", record.run.job,
                                              wire::name_of(record.state), record.composer,
                                              record.epoch, record.reason));
  const bool retried = record.run.round > before.run.round;
  require(record.run.round >= before.run.round && record.epoch >= before.epoch,
          "its record went back");
  require(!retried || before.state != client::JobState::done, "it was run again when it was done");
  require(retried || !client::is_final(before.state) ||
              (record.state == before.state && record.tasks.done == before.tasks.done),
          "its final state changed");
  require(record.tasks.done >= before.tasks.done && record.tasks.done <= record.tasks.total,
          "its count of tasks went back, or past the total");

  for (const client::StageProgress& progress : record.stages) {
    for (const client::Trouble& trouble : progress.troubles) {
      const bool earned = trouble.task == 0 && world_.ever_poisoned.contains(record.run.job);
      require(trouble.strikes <= (earned || world_.blobs_rot ? composer::kStrikes : 0),
              fmt::format("task {}.{} has a strike that is not its fault", progress.stage.number,
                          trouble.task));
    }
  }
  require(record.compose_strikes == 0 || world_.blobs_rot,
          "its composing has a strike that is not its fault");
  for (const auto& [device, why] : record.excluded) {
    require(world_.ever_full.contains(device) ||
                (record.kind == client::kCommandKind && world_.is_broken(device)) ||
                (device == "guest" &&
                 (world_.blobs_rot || world_.ever_poisoned.contains(record.run.job) ||
                  why.starts_with("it died"))),
            fmt::format("{} is left out for no fault: {}", device, why));
  }
}

void Witness::see(const std::string& place, const client::Checkpoint& checkpoint) {
  const std::pair now(checkpoint.attempt, checkpoint.sequence);
  world_.note("checkpoint saved", fmt::format("{} by attempt {}, number {}", place,
                                              static_cast<std::int64_t>(now.first), now.second));
  if (std::exchange(checkpoints_[place], now) > now)
    world_.violated(place + " was set back by an earlier attempt");
}

void Witness::expect_no_leftovers() {
  for (const World::Machine& machine : world_.machines) {
    world_.grid.store(machine.name).load([&](std::int64_t /*id*/, const space::Row& row) {
      if (row.kind != space::RowKind::space && row.kind != space::RowKind::tuple) return;
      const StoredRow stored = read_row(row);
      const bool of_a_job =
          std::ranges::count(stored.name, '.') > 1 || stored.space == client::kTicketsSpace ||
          stored.space == client::kPatchesSpace || stored.space == client::kGuestPatchesSpace ||
          stored.space == client::kJobsSpace;
      if (of_a_job && !stored.expires)
        world_.violated(fmt::format("{} still has {}{} {}", machine.name, stored.name, stored.space,
                                    stored.key));
    });
  }
}

void Witness::expect_no_stray_blobs() {
  std::set<wire::Hash> named;
  world_.grid.store().load([&](std::int64_t /*id*/, const space::Row& row) {
    if (row.kind != space::RowKind::tuple) return;
    for (const wire::BlobRef& blob : space::blobs_in(read_row(row).tuple)) named.insert(blob.hash);
  });
  std::set<wire::Hash> kept;
  for (const space::BlobStore::Listed& blob : world_.grid.blobs().list()) kept.insert(blob.hash);
  if (kept != named)
    world_.violated(
        fmt::format("the root has {} blobs, and its tuples name {}", kept.size(), named.size()));
}

}  // namespace skep::storm
