#pragma once

#include <span>

#include "formats/read.hpp"
#include "formats/source.hpp"
#include "formats/table_sample.hpp"

namespace skep::formats {

/// The delimiter that the options name, or else the one that makes the most of the first lines of
/// `text` into numbers. It may be `kAnySpace` or `kNoDelimiter`.
char choose_delimiter(const Source& text, const ReadOptions& options);

/// How likely it is that the commas which seem to part the columns of `rows` lie within numbers.
enum class CommaDoubt { none, slight, strong };
CommaDoubt comma_doubt(std::span<const SampleRow> rows);

}  // namespace skep::formats
