#pragma once

// Every limit and every measured constant of the factor job.
//
// A cost is nanoseconds on one core of a desktop. Costs are integers, so that every device derives
// the same tasks from them.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace skep::jobs::factor {

// What the user may ask for.

/// Digits of a number. The steps of an expression must stay about this small too.
inline constexpr std::size_t kMaxDigits = 100'000;
/// Characters of a token, which leaves room for a sign, padding and operators.
inline constexpr std::size_t kMaxTokenBytes = 2 * kMaxDigits;
/// Parentheses within one another, and operators, in one expression.
inline constexpr int kMaxNesting = 32;
inline constexpr int kMaxOperators = 256;
/// Digits of all of a job's large numbers together.
inline constexpr std::int64_t kMaxLargeDigits = 64 << 20;
/// Bad tokens that get a message each. The rest are only counted.
inline constexpr std::size_t kMaxComplaints = 20;

// Which method a number gets.

/// Numbers below this are looked up in a table of smallest factors.
inline constexpr std::uint32_t kTableLimit = 1U << 24;
/// Sieving this many numbers into the table costs as much as factoring one without it.
inline constexpr std::uint32_t kTableEntriesPerMiss = 128;
/// Trial division tries the primes below these: for large numbers, and for all others.
inline constexpr std::uint32_t kLargeTrialLimit = 1U << 16;
inline constexpr std::uint32_t kTrialLimit = 1U << 10;
/// PARI finishes a number of up to this many digits within its batch. Longer numbers are *large*:
/// they may turn out to be hard, and need a search.
inline constexpr std::size_t kMidDigits = 45;
/// The longest number that the quadratic sieve is tried on.
inline constexpr std::size_t kSieveDigits = 85;
/// The sieve starts after curves worth its predicted time divided by this.
inline constexpr std::int64_t kSieveToCurves = 5;

/// Elliptic curves are numbered from 0 through these levels. The last level has no end.
struct Level {
  std::int64_t b1 = 0;
  std::int64_t curves = 0;
};
// clang-format off
inline constexpr auto kLevels = std::to_array<Level>({
    {300, 6},         {1'000, 10},        {2'000, 16},         // factors of about 15 digits
    {5'000, 28},      {11'000, 45},                            // 20
    {22'000, 80},     {50'000, 140},                           // 25
    {110'000, 200},   {250'000, 300},                          // 30
    {500'000, 400},   {1'000'000, 650},                        // 35
    {3'000'000, 2'000}, {11'000'000, 4'500}, {43'000'000, 7'500},  // 40, 45, 50
    {110'000'000, 0}});
// clang-format on

/// A large number gets the first curves within its batch, up to this count and this cost.
inline constexpr std::int64_t kBatchCurves = 16;
inline constexpr std::int64_t kBatchCurvesCost = 50'000'000;

/// Memory for the second stage of a curve, and for PARI's stack at first and at most.
inline constexpr std::size_t kCurveMemory = 256 << 20;
inline constexpr std::size_t kPariStack = 16 << 20;
inline constexpr std::size_t kPariStackCeiling = sizeof(void*) >= 8 ? 1 << 30 : 512 << 20;

// How the work is cut up.

/// The order describes its numbers as fewer blocks than this, and as half as many at least if
/// there are enough numbers.
inline constexpr std::size_t kMaxBlocks = 2048;
/// A block is full once its large numbers have this many digits.
inline constexpr std::int64_t kBlockLargeDigits = 64 << 10;
static_assert(kMaxLargeDigits / kBlockLargeDigits <= kMaxBlocks / 2);

/// The most in a batch, however few batches the planner asks for. Costs are only rough.
inline constexpr std::int64_t kMaxBatchCost = 250'000'000;
inline constexpr std::int64_t kMaxBatchBytes = 1 << 20;
/// One task of a search runs as many whole curves as fit this cost, and at least one.
inline constexpr std::int64_t kRunCost = 150'000'000;

/// A wave of batches is full once its large numbers have this many digits.
inline constexpr std::int64_t kWaveDigits = 16 << 10;
/// No wave opens while this many digits wait for a search, or may soon.
inline constexpr std::int64_t kBacklogDigits = 3 * kWaveDigits;
/// No search opens while this many are open, or the open ones have this many digits.
inline constexpr std::size_t kMaxSearches = 32;
inline constexpr std::int64_t kSearchDigits = 64 << 10;

// What things cost.

/// `cost`, raised by `percent` for each of `digits`.
constexpr std::int64_t compounded(std::int64_t cost, std::int64_t percent, std::size_t digits) {
  for (; digits > 0; --digits) cost += cost * percent / 100;
  return cost;
}

/// The quadratic sieve takes ten times as long for ten more digits. Up to `kSieveDigits`.
constexpr std::int64_t sieve_cost(std::size_t digits) { return compounded(2'200, 26, digits); }

/// Both stages of one curve.
constexpr std::int64_t curve_cost(std::size_t digits, std::int64_t b1) {
  const auto words = static_cast<std::int64_t>(digits / 19 + 1);
  return (b1 + 400) * (500 + 36 * words * words);
}

/// How many curves a large number gets within its batch.
constexpr std::int64_t batch_curves(std::size_t digits) {
  return std::min(kBatchCurves, kBatchCurvesCost / curve_cost(digits, kLevels[1].b1));
}

/// What a typical number adds to its batch.
constexpr std::int64_t number_cost(std::size_t digits) {
  constexpr std::size_t kTableDigits = 7;
  constexpr std::size_t kWordDigits = 19;
  constexpr std::int64_t kLookup = 150;
  if (digits <= kTableDigits) return kLookup;
  if (digits <= kWordDigits) return compounded(kLookup, 50, digits - kTableDigits);
  if (digits <= kMidDigits) return sieve_cost(digits) / 3;
  const auto length = static_cast<std::int64_t>(digits);
  const std::int64_t primality = length * length * length / 300;
  return primality + batch_curves(digits) * curve_cost(digits, kLevels[1].b1);
}

}  // namespace skep::jobs::factor
