#pragma once

#include "client/grid.hpp"
#include "coordinator/atlas.hpp"
#include "coordinator/survey.hpp"

namespace skep::coordinator {

/// The root's part: it lays the grid out whenever devices come, go or measure something new, and
/// publishes that. Only the root writes the topology, so no two servers ever have to agree.
class Surveyor {
 public:
  struct Settings {
    bool appoints = true;
    /// May be null.
    Atlas atlas;
  };

  Surveyor(client::Grid& grid, Settings settings);

 private:
  void look();
  void review(const client::Entries& online);

  client::Grid& grid_;
  Settings settings_;
  client::Topology topology_;
  std::vector<Site> sites_;
  wire::Instant next_review_;
  client::Handle request_;
  wire::Timer timer_;
};

}  // namespace skep::coordinator
