#pragma once

// The order and the answer of a factor job, as its front end and its kernel share them.
//
// The order has one input: the numbers in plain decimal, each followed by a newline. A *batch* is
// a range of those bytes. The answer has a `Lines` part for every batch, in any order, and later a
// `Split` part for every composite that an earlier part left unfinished.

#include "jobs/factor/line.hpp"
#include "wire/fields.hpp"

namespace skep::jobs::factor {

inline constexpr std::string_view kKind = "factor";

/// The order's arguments.
struct Args {
  std::int64_t count = 0;
  /// Where the input may be cut, as `pack_blocks` writes it.
  wire::Bytes blocks;
  SKEP_FIELDS(count, blocks)
};

/// The part's one piece has a line of output for each number in this range of the input.
struct Lines {
  static constexpr std::string_view kType = "lines";
  std::int64_t begin = 0;
  std::int64_t end = 0;
  SKEP_FIELDS(begin, end)
};

/// Wherever `composite` stands in an unfinished line, `factors` take its place.
struct Split {
  static constexpr std::string_view kType = "split";
  /// The `begin` of the line's batch, plus the number of unfinished lines before it there.
  std::int64_t line = 0;
  std::string composite;
  Factors factors;
  SKEP_FIELDS(line, composite, factors)
};

/// The value of a part of the answer.
using News = std::variant<Lines, Split>;

}  // namespace skep::jobs::factor
