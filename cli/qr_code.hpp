#pragma once

#include <string>

namespace skep::cli {

/// Lines of block characters, in which the ink is the code's light part. With `colour` they are
/// white on black, and without it they scan best on a dark terminal.
std::string qr_code(const std::string& text, bool colour);

}  // namespace skep::cli
