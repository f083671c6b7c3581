#pragma once

// One target for each parser. libFuzzer and the seeded property tests both drive them.

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace skep::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// True if the input was accepted, and false if it was refused as bad. It throws if a property
  /// does not hold, or if the parser throws anything else.
  bool (*run)(std::string_view input);
  /// Inputs that it accepts.
  Seeds (*seeds)();
};

std::span<const Target> all_targets();

inline void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

bool run_messages(std::string_view input);
Seeds message_seeds();

/// The first byte chooses the options, and the rest is the file.
bool run_array(std::string_view input);
bool run_text(std::string_view input);
bool run_audio_container(std::string_view input);
Seeds npy_seeds();
Seeds matrix_market_seeds();
Seeds text_seeds();
Seeds audio_seeds();

}  // namespace skep::fuzz
