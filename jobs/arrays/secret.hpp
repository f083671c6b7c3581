#pragma once

#include <array>
#include <cstdint>

namespace skep::jobs {

/// Random numbers for a check, from the system, so that no executer can predict them.
class Secret {
 public:
  /// Of either sign and a magnitude from 1 to 2, so that no weighted value goes unnoticed.
  double weight();
  /// From 0 up to, but without, `count`.
  std::int64_t index(std::int64_t count);

 private:
  std::uint32_t next();

  std::array<std::uint32_t, 64> pool_{};
  std::size_t left_ = 0;
};

}  // namespace skep::jobs
