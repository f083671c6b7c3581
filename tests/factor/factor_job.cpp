#include "tests/factor/factor_job.hpp"

#include <fmt/format.h>
#include <gmpxx.h>

#include "jobs/factor/expression.hpp"

namespace skep::test {

jobs::FactorInput FactorJob::build(std::string_view text) {
  jobs::FactorBuilder builder(scratch.path());
  builder.add_text(text);
  return builder.finish();
}

std::vector<jobs::Part> FactorJob::answer(std::string_view text) {
  return driver.run(build(text).draft, capacity);
}

std::string FactorJob::print(std::span<const jobs::Part> parts) {
  std::string out;
  jobs::FactorPrinter printer(driver, [&](std::string_view text) { out += text; });
  for (const jobs::Part& part : parts) printer.add(part);
  return out;
}

std::string sequence(std::uint64_t first, std::uint64_t last) {
  std::string text;
  for (std::uint64_t i = 0; i <= last - first; ++i) text += std::to_string(first + i) + "\n";
  return text;
}

std::string prime_after(std::string_view expression) {
  mpz_class number(jobs::factor::evaluate(expression));
  mpz_nextprime(number.get_mpz_t(), number.get_mpz_t());
  return number.get_str();
}

Product::Product(std::vector<std::string> rising_primes)
    : token(fmt::format("{}", fmt::join(rising_primes, "*"))),
      line(fmt::format("{}: {}\n", jobs::factor::evaluate(token), fmt::join(rising_primes, " "))) {}

std::string hopeless_number() {
  return jobs::factor::evaluate(prime_after("3^104") + "*" + prime_after("7^59"));
}

}  // namespace skep::test
