#include "node/branch.hpp"

#include <set>

#include "client/job_tuples.hpp"
#include "node/members.hpp"
#include "node/retention.hpp"

namespace skep::node {

namespace {

constexpr std::size_t kJobsPerBatch = 1000;

}  // namespace

Branch::Branch(wire::Loop& loop, const wire::PublicKey& key, space::Store* store,
               space::BlobStore* blobs, std::size_t memory)
    : key_(key), server_(loop, {key.server_id(), store, blobs, this, memory, client::is_cold}) {
  wire::Batch batch;
  for (const std::string& name :
       {client::kMembersSpace, client::kJobsSpace, client::kTicketsSpace, client::kPatchesSpace,
        client::kPilesSpace, client::kRelayedSpace, space::kBlobNewsSpace}) {
    batch.changes.emplace_back(wire::MakeSpace{name});
  }
  server_.apply(std::move(batch));
  keep_unfetched_jobs(server_);
}

space::Pass Branch::pass(space::Table& table, const wire::PublicKey& key) {
  const auto member = find_body<client::Member>(table, client::kMembersSpace, key.hex());
  if (member && !member->revoked && !member->guest)
    return {.admission = wire::Admission::admitted, .text = member->name, .pilot = member->pilot};
  return {wire::Admission::unknown, client::explain_device_refusal(wire::Admission::unknown)};
}

wire::Paired Branch::pair(space::Engine& /*engine*/, const wire::PublicKey& /*invitation*/,
                          const wire::Pair& /*request*/) {
  throw wire::Error(wire::Code::refused, "only the root pairs devices");
}

void Branch::enrol(client::Grid& grid, std::vector<std::string> addresses,
                   std::function<void()> ready) {
  const client::ServerInfo info{grid.name(), key_.hex(), std::move(addresses)};
  mirror_ = client::mirror(
      grid.root(), client::kMembersSpace,
      [=, this, &grid, first = std::make_shared<bool>(true)](const client::Entries& members) {
        copy(members);
        // The root is asked first, since a job that is being removed goes from here before it goes
        // from there.
        known_jobs_ = client::list_all(
            grid.root(), client::read_now(client::kJobsSpace, client::every<client::Forward>()),
            [this, &grid](wire::Expected<client::Entries> known) {
              if (known) name_jobs(grid, *known);
            });
        if (!std::exchange(*first, false)) return;
        grid.root().commit({.changes = {client::put_keyed(client::kServersSpace, info.key, info)}},
                           [ready](const wire::Expected<wire::Applied>& entered) {
                             if (entered) ready();
                           });
      });
}

void Branch::name_jobs(client::Grid& grid, const client::Entries& known) {
  std::set<std::string> named;
  for (const wire::Entry& entry : known) named.insert(entry.key);
  wire::Batch batch;
  space::Table::scan(*server_.table().find_space(client::kJobsSpace),
                     client::every<client::Record>(), {}, true, [&](space::Stored& tuple) {
                       if (named.contains(tuple.key)) return true;
                       const auto record =
                           client::body_of<client::Record>(tuple.tuple).value_or(client::Record());
                       wire::Put put = client::put_keyed(
                           client::kJobsSpace, tuple.key,
                           client::Forward{key_.server_id(), record.kind, record.title});
                       put.keep = true;
                       batch.changes.emplace_back(std::move(put));
                       if (batch.changes.size() == kJobsPerBatch)
                         grid.root().commit(std::exchange(batch, {}));
                       return true;
                     });
  if (!batch.changes.empty()) grid.root().commit(std::move(batch));
}

void Branch::copy(const client::Entries& members) {
  wire::Batch batch{.changes = {wire::Erase{client::kMembersSpace}}};
  for (const wire::Entry& entry : members) {
    if (const auto member = client::body_of<client::Member>(entry.tuple)) {
      batch.changes.emplace_back(client::put_keyed(client::kMembersSpace, entry.key, *member));
    }
  }
  server_.apply(std::move(batch));
}

}  // namespace skep::node
