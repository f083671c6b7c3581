#pragma once

// Tuples and templates as they are typed. Everything here throws `wire::BadInput`.

#include "cli/command.hpp"
#include "wire/template.hpp"

namespace skep::cli {

/// Each word is a field: JSON if it parses as JSON, else a string. Wildcards are refused.
wire::Tuple tuple_from_words(const Command::Words& words);

/// The same, where `_` matches anything and `:int` and the like match a type.
wire::Template template_from_words(const Command::Words& words);

/// A JSON array, every field of which is meant literally.
wire::Tuple tuple_from_json(std::string_view text);

}  // namespace skep::cli
