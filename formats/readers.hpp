#pragma once

// One reader for each format. `read_array` chooses among them. All throw `BadInput`.

#include <optional>
#include <string>

#include "formats/array.hpp"
#include "formats/read.hpp"
#include "formats/source.hpp"

namespace skep::formats {

/// With `Part::residues` a reader gives, for each integer, what float64 rounds off it.
enum class Part { values, residues };

Array read_npy(const Source& source, const std::string& scratch_folder, Part part);

/// Nothing if neither libsndfile nor FFmpeg knows the format.
std::optional<Array> read_audio(const Source& source, const std::string& scratch_folder);

/// `text` is in UTF-8 or another superset of ASCII, here and below.
bool is_matrix_market(const Source& text);
Array read_matrix_market(const Source& text, const std::string& scratch_folder, Part part);

/// Unlike the others, it applies `--column` and `--time` itself, as they may name text columns.
Array read_table(const Source& text, const ReadOptions& options, const std::string& scratch_folder,
                 Part part);

}  // namespace skep::formats
