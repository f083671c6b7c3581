#pragma once

#include <functional>

#include "client/topology.hpp"

namespace skep::coordinator {

/// Where an IP address is, if that is known.
using Atlas = std::function<std::optional<client::Location>(const std::string& address)>;

/// From a MaxMind database that has locations, such as GeoLite2 City. Throws `wire::BadInput`.
Atlas open_atlas(const std::string& path);

}  // namespace skep::coordinator
