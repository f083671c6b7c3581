#include "node/retention.hpp"

#include <algorithm>
#include <iterator>

#include "client/job_tuples.hpp"

namespace skep::node {

void keep_unfetched_jobs(space::Server& server) {
  wire::Batch all;
  space::Table::scan(*server.table().find_space(client::kJobsSpace),
                     client::every<client::Record>(), {}, true, [&](const space::Stored& tuple) {
                       const auto record = tuple.expires
                                               ? client::body_of<client::Record>(tuple.tuple)
                                               : std::nullopt;
                       if (record && !record->terms.keep && !record->fetched)
                         std::ranges::move(client::save_record(*record, tuple.id).changes,
                                           std::back_inserter(all.changes));
                       return true;
                     });
  if (!all.changes.empty()) server.apply(std::move(all));
}

}  // namespace skep::node
