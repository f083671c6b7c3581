#include "node/archived.hpp"

#include <fmt/format.h>

#include "client/dial.hpp"
#include "client/grid_tuples.hpp"
#include "client/job_tuples.hpp"

namespace skep::node {

std::string LostBlob::text() const {
  return fmt::format(
      "{}/{} ({}, of {})", client::kServerBlobsFolder, wire::to_hex(blob.hash),
      wire::format_size(blob.size),
      jobs.empty() ? "a tuple" : fmt::format("job {}", fmt::join(jobs, " and job ")));
}

Archived::Archived(const std::string& path)
    : store_(space::open_sqlite_store(path, space::Expect::data)),
      journal_(true, store_.get()),
      engine_(journal_, client::is_cold) {
  store_->load([this](std::int64_t id, const space::Row& row) {
    if (row.kind == space::RowKind::meta) now_ = journal_.resume(row);
    engine_.load(id, row);
  });
  engine_.start(now_);
}

void Archived::visit(const std::function<void(const space::Stored&)>& look) {
  for (const auto& [name, space] : engine_.table().spaces()) {
    for (const auto& [id, tuple] : space.tuples) look(tuple);
  }
}

Holdings Archived::holdings(const client::Home& home) {
  Holdings found{.root = home.is_root()};
  std::map<wire::ServerId, std::string> server_names;
  std::multimap<wire::ServerId, std::string> forwards;
  visit([&](const space::Stored& tuple) {
    const std::string& space = tuple.space->name;
    found.tuples += std::int64_t{!space.starts_with(client::kOwnSpaces)};
    if (space == client::kJobsSpace) {
      const auto forward = client::body_of<client::Forward>(tuple.tuple);
      if (forward) forwards.emplace(forward->server, tuple.key);
      found.jobs += std::int64_t{!forward};
    } else if (space == client::kMembersSpace) {
      const auto member = client::body_of<client::Member>(tuple.tuple);
      found.devices += std::int64_t{member && !member->revoked};
    } else if (space == client::kServersSpace) {
      if (const auto server = client::body_of<client::ServerInfo>(tuple.tuple))
        server_names[wire::PublicKey::from_hex(server->key).server_id()] = server->name;
    }
  });
  for (const auto& [server, id] : forwards)
    found.jobs_elsewhere[server_names[server]].push_back(id);
  check_blobs(home, found);
  return found;
}

void Archived::check_blobs(const client::Home& home, Holdings& found) {
  std::set<wire::ServerId> own{home.keys().key.server_id()};
  std::map<std::string, std::string> job_in_space;
  visit([&](const space::Stored& tuple) {
    const std::string& space = tuple.space->name;
    if (space == client::kJobsSpace) {
      if (const auto record = client::body_of<client::Record>(tuple.tuple))
        job_in_space[record->run.job_space()] = record->run.job;
    } else if (space == client::kServersSpace) {
      if (const auto gone = client::body_of<client::Departed>(tuple.tuple))
        own.insert(gone->server);
    }
  });

  const auto store =
      space::open_blob_folder(home / client::kServerBlobsFolder, space::Syncing::off);
  std::set<wire::Hash> seen;
  std::map<wire::Hash, LostBlob> lost;
  visit([&](const space::Stored& tuple) {
    for (const wire::BlobRef& blob : space::blobs_in(tuple.tuple)) {
      if (!own.contains(blob.server)) continue;
      if (seen.insert(blob.hash).second && store->is_sound(blob.hash)) {
        found.sound_blobs.push_back(blob.hash);
      } else if (!store->find(blob.hash)) {
        LostBlob& one = lost.try_emplace(blob.hash, LostBlob{blob}).first->second;
        if (job_in_space.contains(tuple.space->name))
          one.jobs.insert(job_in_space[tuple.space->name]);
      }
    }
  });
  for (auto& [hash, one] : lost) found.lost_blobs.push_back(std::move(one));
}

void Archived::part_from_original() {
  wire::Batch batch;
  visit([&](const space::Stored& tuple) {
    const auto invited = tuple.space->name == client::kMembersSpace
                             ? client::body_of<client::Invited>(tuple.tuple)
                             : std::nullopt;
    if (invited && invited->used_by.empty())
      batch.changes.emplace_back(wire::Remove{client::kMembersSpace, tuple.key});
  });
  engine_.apply(std::move(batch));
  journal_.skip_ids_of_original();
  journal_.commit(*store_, now_);
}

}  // namespace skep::node
