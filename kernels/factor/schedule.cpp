#include "kernels/factor/schedule.hpp"

#include <limits>

#include "jobs/factor/tuning.hpp"
#include "kernels/factor/curves.hpp"

namespace skep::kernels::factor {
namespace {

using jobs::factor::curve_cost;
using jobs::factor::kLevels;

/// Far more curves or tasks than any search gets to, yet safe to add to.
constexpr std::int64_t kEndless = std::numeric_limits<std::int64_t>::max() / 4;

struct Reach {
  std::int64_t b1 = 0;
  /// The first curve of the next level.
  std::int64_t end = 0;
};

Reach level_of(std::int64_t curve) {
  std::int64_t end = 0;
  for (const jobs::factor::Level& level : kLevels) {
    end += level.curves;
    if (curve < end) return {level.b1, end};
  }
  return {kLevels.back().b1, kEndless};
}

struct CurveRun {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// Run number `index`, not counting the sieve. A run stays within one level.
CurveRun nth_run(const SearchPlan& plan, std::int64_t index) {
  for (std::int64_t start = plan.first_curve;;) {
    const Reach level = level_of(start);
    const std::int64_t length = std::max<std::int64_t>(
        1, jobs::factor::kRunCost / curve_cost(plan.composite.size(), level.b1));
    const std::int64_t runs = (level.end - start + length - 1) / length;
    if (index < runs) {
      const std::int64_t first = start + index * length;
      return {first, std::min(first + length, level.end)};
    }
    index -= runs;
    start = level.end;
  }
}

/// How many curves, from the very first, make up their share of the sieve's time.
std::int64_t curves_before_sieve(std::size_t digits) {
  std::int64_t budget = jobs::factor::sieve_cost(digits) / jobs::factor::kSieveToCurves;
  for (std::int64_t start = 0;;) {
    const Reach level = level_of(start);
    const std::int64_t cost = curve_cost(digits, level.b1);
    if (budget / cost < level.end - start) return start + budget / cost;
    budget -= cost * (level.end - start);
    start = level.end;
  }
}

std::int64_t sieve_index(const SearchPlan& plan) {
  if (plan.composite.size() > jobs::factor::kSieveDigits) return kEndless;
  const std::int64_t curves = curves_before_sieve(plan.composite.size());
  std::int64_t index = 0;
  while (nth_run(plan, index).end <= curves) ++index;
  return index;
}

}  // namespace

std::int64_t b1_of(std::int64_t curve) { return level_of(curve).b1; }

std::int64_t sigma_of(std::int64_t curve) {
  constexpr std::int64_t kFirstSigma = 1000;  // The least few give degenerate curves.
  return kFirstSigma + curve;
}

TaskArgs search_task(const SearchPlan& plan, std::int64_t index) {
  const std::int64_t sieve = sieve_index(plan);
  if (index == sieve) return SieveTask{plan.composite};
  const CurveRun run = nth_run(plan, index < sieve ? index : index - 1);
  return CurvesTask{plan.composite, kCurveFamily, run.first, run.end};
}

std::int64_t curve_after(const SearchPlan& plan, std::int64_t index) {
  return nth_run(plan, index < sieve_index(plan) ? index + 1 : index).first;
}

}  // namespace skep::kernels::factor
