#include "node/branch.hpp"

#include "client/job_tuples.hpp"
#include "node/members.hpp"
#include "node/retention.hpp"

namespace skep::node {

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

std::string Branch::space() const { return client::kMembersSpace; }

space::Pass Branch::pass(space::Table& table, const wire::PublicKey& key) {
  const auto member = find_body<client::Member>(table, client::kMembersSpace, key.hex());
  if (member && !member->revoked && !member->guest)
    return {wire::Admission::admitted, member->name};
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
        if (!std::exchange(*first, false)) return;
        grid.root().commit({.changes = {client::put_keyed(client::kServersSpace, info.key, info)}},
                           [ready](const wire::Expected<wire::Applied>& entered) {
                             if (entered) ready();
                           });
      });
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
