#pragma once

// Results go to stdout; progress, hints and errors go to stderr. Any thread may call these.

#include <string>
#include <string_view>
#include <vector>

#include "wire/value.hpp"

namespace skep::cli {

/// Whoever was reading stdout has gone.
struct BrokenPipe {};

void print_out(std::string_view text);
void print_json(const wire::Value& value);
void print_error_text(std::string_view text);
/// One line on stderr, after "skep: ". Controls in it are made harmless, except line ends.
void say(std::string_view line);

/// Columns as wide as their cells, under a first row of headings.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

bool stdout_is_terminal();
bool stderr_is_terminal();
/// It is a terminal, and NO_COLOR is not set.
bool stderr_has_colour();
/// Replaces the line at the foot of a terminal; empty removes it. Any other output removes it too.
void show_status_line(std::string_view line);
/// In bold, if stderr has colour.
std::string emphasised(std::string_view text);

}  // namespace skep::cli
