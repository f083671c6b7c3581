#pragma once

#include "jobs/run/items.hpp"

namespace skep::jobs::run {

/// The first of `{}`, `{.}`, `{/}`, `{//}`, `{/.}` and `{#}` in the command, or nothing.
std::string first_placeholder(const Args& args);

/// The command for one item, with those, `{NAME}` and `{{}}` replaced. Other braces stay, and so
/// does `${NAME}`.
///
/// For a shell, the item's text never enters the script. The script gets a reference to an
/// environment variable, quoted to suit its place, so no name can be taken for code.
CommandTask command_for(const Args& args, const Item& item);

}  // namespace skep::jobs::run
