#include "node/root.hpp"

#include <fmt/core.h>

#include "client/job_tuples.hpp"
#include "client/reputation.hpp"
#include "jobs/desk/clerk.hpp"
#include "node/retention.hpp"
#include "web/site.hpp"

namespace skep::node {

Root::Root(wire::Loop& loop, const Parts& parts)
    : key_(parts.key),
      server_(loop, {parts.key.server_id(), parts.store, parts.blobs, &gate_, parts.memory,
                     client::is_cold}) {}

void Root::open(const std::string& name, const std::string& fallback,
                std::vector<std::string> addresses) {
  const std::string key = key_.hex();
  client::Member member = find_member(server_.table(), key).value_or(client::Member{fallback});
  if (!name.empty() && std::exchange(member.name, name) != name &&
      name_taken(server_.table(), name)) {
    throw wire::BadInput(fmt::format("another device is named {}; choose another --name", name));
  }
  wire::Batch batch;
  for (const std::string& own :
       {client::kMembersSpace, client::kServersSpace, client::kPresenceSpace,
        client::kProfilesSpace, client::kJobsSpace, client::kTicketsSpace, client::kPatchesSpace,
        client::kGuestPatchesSpace, client::kReputationsSpace, client::kAdvertsSpace,
        client::kPilesSpace, client::kTopologySpace, jobs::desk::kDeskSpace, web::kSitesSpace,
        web::kUploadsSpace, web::kReceiptsSpace, space::kBlobNewsSpace}) {
    batch.changes.emplace_back(wire::MakeSpace{own});
  }
  batch.changes.emplace_back(client::put_keyed(client::kMembersSpace, key, member));
  batch.changes.emplace_back(client::put_keyed(
      client::kServersSpace, key, client::ServerInfo{member.name, key, std::move(addresses)}));
  server_.apply(std::move(batch));
  keep_unfetched_jobs(server_);
}

bool Root::alone() {
  std::int64_t members = 0;
  space::Table::scan(*server_.table().find_space(client::kMembersSpace),
                     client::every<client::Member>(), {}, true,
                     [&](space::Stored& /*member*/) { return ++members < 2; });
  return members < 2;
}

}  // namespace skep::node
