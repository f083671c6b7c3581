#pragma once

// The only door to libpari, which starts on first use. It must stay on one thread.

#include <stdexcept>
#include <string>
#include <vector>

namespace skep::kernels::factor {

/// An error within PARI, such as reaching its stack's ceiling. PARI stays usable.
class PariError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class PariMethod {
  /// All that PARI has. Every factor is a probable prime.
  complete,
  /// The quadratic sieve alone. If it gives up, a factor is composite. It keeps its relations in
  /// memory (since PARI 2.13), so being killed leaves no file behind.
  sieve,
};

/// The factors of a positive number, each as often as it divides. All are in plain decimal.
std::vector<std::string> pari_factor(const std::string& number, PariMethod method);

}  // namespace skep::kernels::factor
