#pragma once

#include "coordinator/graph.hpp"

namespace skep::coordinator {

/// Groups devices that are close, with no count given in advance.
///
/// The two closest groups, by the mean distance between them, are joined until one is left. Then
/// each join is undone whose groups are clearly further from each other than their own members are.
/// Groups that are within `lan` of each other are never parted.
///
/// Each group is in rising order, and they are ordered by their first members.
std::vector<std::vector<std::size_t>> find_clusters(const Matrix& distances, double lan);

}  // namespace skep::coordinator
