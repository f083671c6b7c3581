#pragma once

#include "jobs/run/items.hpp"

namespace skep::jobs::run {

/// The command for one item, with `{}`, `{.}`, `{NAME}` and `{{}}` replaced. Other braces stay.
///
/// For a shell, the item's text never enters the script. The script gets a reference to an
/// environment variable, quoted to suit its place, so no name can be taken for code.
CommandTask command_for(const Args& args, const Item& item);

}  // namespace skep::jobs::run
