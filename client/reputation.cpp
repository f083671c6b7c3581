#include "client/reputation.hpp"

#include <algorithm>
#include <cmath>

namespace skep::client {
namespace {

constexpr double kDecay = 0.97;
/// A new device is treated as if it had returned this many right results.
constexpr double kBenefitOfDoubt = 4;
/// One wrong result weighs as much as this many late ones.
constexpr double kWrongWeight = 8;
constexpr double kNegligible = 0.01;

}  // namespace

void Reputation::add(const Reputation& news) {
  const double kept = std::pow(kDecay, news.right + news.late + news.wrong);
  right = std::min(right * kept + news.right, 1 / (1 - kDecay));
  late = late * kept + news.late;
  wrong = wrong * kept + news.wrong;
}

double Reputation::trust(bool guest) const {
  const double good = right + kBenefitOfDoubt;
  return std::min(good / (good + late + kWrongWeight * wrong), guest ? kGuestTrust : 1);
}

bool Reputation::clean() const { return late + wrong < kNegligible; }

}  // namespace skep::client
