#pragma once

#include <doctest/doctest.h>

#include "jobs/factor/builder.hpp"
#include "jobs/factor/printer.hpp"
#include "kernels/factor/factor_kind.hpp"
#include "tests/support/kind_driver.hpp"

namespace skep::test {

/// Takes factor jobs from text to printed lines, with no grid.
struct FactorJob {
  /// The draft's data lasts until the next call.
  jobs::FactorInput build(std::string_view text);
  std::vector<jobs::Part> answer(std::string_view text);
  /// What is printed by the time that these parts have arrived.
  std::string print(std::span<const jobs::Part> parts);
  std::string factor(std::string_view text) { return print(answer(text)); }

  wire::TempFolder scratch;
  std::unique_ptr<jobs::JobKind> kind = kernels::make_factor();
  KindDriver driver{*kind};
  jobs::Capacity capacity;
};

/// As `seq` prints it.
std::string sequence(std::uint64_t first, std::uint64_t last);

/// The least prime above the value of `expression`.
std::string prime_after(std::string_view expression);

/// The product of `primes` as an expression, and the line that it should come to.
struct Product {
  explicit Product(std::vector<std::string> rising_primes);

  std::string token;
  std::string line;
};

/// The product of two 50-digit primes, which no test waits for.
std::string hopeless_number();

}  // namespace skep::test
