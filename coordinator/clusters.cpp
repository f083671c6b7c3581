#include "coordinator/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skep::coordinator {
namespace {

/// Two groups are parted at this ratio of the distance between them to that within them. If both
/// have a few members, so that the means say more, the smaller ratio will do.
constexpr double kClearGap = 3;
constexpr double kFairGap = 1.4;
constexpr std::size_t kFewMembers = 3;
constexpr std::size_t kMostMembers = 128;
constexpr double kUnreachable = 1e12;

using Members = std::vector<std::size_t>;

struct Group {
  /// One, unless a join below has been undone.
  std::vector<Members> clusters;
  std::size_t size = 1;
  /// Over the pairs of its members.
  double distance_sum = 0;

  [[nodiscard]] double pairs() const { return static_cast<double>(size * (size - 1)) / 2; }
};

bool stay_apart(const Group& one, const Group& other, double between, double lan) {
  if (one.clusters.size() > 1 || other.clusters.size() > 1) return true;
  if (between <= lan) return false;
  const double pairs = one.pairs() + other.pairs();
  const double within = pairs > 0 ? (one.distance_sum + other.distance_sum) / pairs : lan / 2;
  return between >=
             within * (std::min(one.size, other.size) >= kFewMembers ? kFairGap : kClearGap) ||
         between >= kUnreachable / 2 || one.size + other.size > kMostMembers;
}

}  // namespace

std::vector<Members> find_clusters(const Matrix& distances, double lan) {
  const std::size_t count = distances.size();
  if (count == 0) return {};
  std::vector<Group> groups;
  Matrix between = distances;
  for (std::size_t one = 0; one < count; ++one) {
    groups.push_back({{{one}}});
    for (std::size_t other = 0; other < count; ++other) {
      between[one][other] =
          std::min((distances[one][other] + distances[other][one]) / 2, kUnreachable);
    }
  }
  Members open(count);
  std::iota(open.begin(), open.end(), 0);
  while (open.size() > 1) {
    std::pair closest(open[0], open[1]);
    for (auto one = open.begin(); one != open.end(); ++one) {
      for (auto other = one + 1; other != open.end(); ++other) {
        if (between[*one][*other] < between[closest.first][closest.second])
          closest = {*one, *other};
      }
    }
    const auto [kept, gone] = closest;
    Group& one = groups[kept];
    const Group& other = groups[gone];
    const double distance = between[kept][gone];
    if (stay_apart(one, other, distance, lan)) {
      one.clusters.insert(one.clusters.end(), other.clusters.begin(), other.clusters.end());
    } else {
      one.clusters.front().insert(one.clusters.front().end(), other.clusters.front().begin(),
                                  other.clusters.front().end());
    }
    std::erase(open, gone);
    const double share =
        static_cast<double>(other.size) / static_cast<double>(one.size + other.size);
    for (const std::size_t third : open)
      between[kept][third] = between[third][kept] =
          std::lerp(between[kept][third], between[gone][third], share);
    one.distance_sum += other.distance_sum + distance * static_cast<double>(one.size * other.size);
    one.size += other.size;
  }
  std::vector<Members> clusters = std::move(groups.front().clusters);
  for (Members& members : clusters) std::ranges::sort(members);
  std::ranges::sort(clusters);
  return clusters;
}

}  // namespace skep::coordinator
