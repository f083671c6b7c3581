#include <fmt/core.h>
#include <gmpxx.h>

#include <csignal>

#include "jobs/factor/expression.hpp"
#include "jobs/factor/tuning.hpp"
#include "kernels/factor/curves.hpp"
#include "kernels/factor/montgomery.hpp"
#include "kernels/factor/pari_factor.hpp"
#include "tests/factor/factor_job.hpp"
#include "tests/support/skip.hpp"
#include "wire/file.hpp"

// From pari.h, whose macros would leak into the other tests of a unity build.
extern "C" void paristack_setsize(std::size_t size, std::size_t ceiling);

namespace skep::test {
namespace {

using kernels::factor::pari_factor;
using kernels::factor::PariMethod;

std::string naive_lines(std::uint64_t first, std::uint64_t last) {
  std::string out;
  for (std::uint64_t number = first; number <= last; ++number) {
    out += std::to_string(number) + ":";
    std::uint64_t rest = number;
    for (std::uint64_t divisor = 2; divisor * divisor <= rest; ++divisor) {
      for (; rest % divisor == 0; rest /= divisor) out += " " + std::to_string(divisor);
    }
    out += rest > 1 ? " " + std::to_string(rest) + "\n" : "\n";
  }
  return out;
}

void check_product(const std::vector<std::string>& rising_primes) {
  const Product product(rising_primes);
  CHECK(FactorJob().factor(product.token) == product.line);
}

TEST_CASE("small numbers agree with trial division, before and after the table is built") {
  CHECK((FactorJob().factor(sequence(0, 140'000)) == naive_lines(0, 140'000)));
}

TEST_CASE("numbers around the end of the table agree with trial division") {
  constexpr std::uint64_t kEnd = jobs::factor::kTableLimit;
  FactorJob job;
  job.factor(sequence(kEnd - 300'000, kEnd));  // Enough to have the whole table built.
  CHECK((job.factor(sequence(kEnd - 9000, kEnd + 3000)) == naive_lines(kEnd - 9000, kEnd + 3000)));
}

TEST_CASE("numbers around 32 bits agree with trial division") {
  constexpr std::uint64_t kEdge = std::uint64_t{1} << 32;
  CHECK(FactorJob().factor(sequence(kEdge - 500, kEdge + 500)) ==
        naive_lines(kEdge - 500, kEdge + 500));
}

TEST_CASE("numbers around 63, 64 and 128 bits agree with PARI") {
  FactorJob job;
  for (const int bits : {63, 64, 128}) {
    const int reach = bits > 64 ? 10 : 300;
    std::string numbers;
    std::string expected;
    for (int offset = -reach; offset <= reach; ++offset) {
      const std::string number = jobs::factor::evaluate(fmt::format("2^{}{:+}", bits, offset));
      numbers += number + "\n";
      jobs::factor::append_line(expected, number,
                                {.primes = pari_factor(number, PariMethod::complete)});
    }
    CHECK(job.factor(numbers) == expected);
  }
}

TEST_CASE("strong pseudoprimes are not taken for primes") {
  check_product({"2251", "11251"});
  check_product({"48781", "97561"});
  check_product({"10670053", "32010157"});
  check_product({"149491", "747451", "34233211"});
  check_product({"399165290221", "798330580441"});
  check_product({"1287836182261", "2575672364521"});
}

TEST_CASE("rho splits squares, cubes and the largest semiprime of a word") {
  check_product({"1031", "1031"});
  check_product({"1093", "1093", "1093", "3511", "3511"});
  check_product({"2642239", "2642239", "2642239"});
  check_product({"4294967291", "4294967291"});
  check_product({"4294967279", "4294967291"});
}

TEST_CASE("the product for 32-bit processors agrees with GMP") {
  const auto big = [](std::uint64_t word) { return mpz_class(std::to_string(word)); };
  std::vector<std::uint64_t> words{0, 1, 0xffff'ffff, 0x1'0000'0000, ~std::uint64_t{0}};
  while (words.size() < 40) words.push_back(words.back() * 6364136223846793005 + 1);
  for (const std::uint64_t a : words) {
    for (const std::uint64_t b : words) {
      CHECK((big(kernels::factor::high_product_by_halves(a, b)) == big(a) * big(b) >> 64));
    }
  }
}

TEST_CASE("large primes and smooth numbers are finished within their batch") {
  FactorJob job;
  const std::string prime = jobs::factor::evaluate("2^1279-1");
  CHECK(job.factor(prime) == prime + ": " + prime + "\n");
  CHECK(job.factor("2000!").ends_with(" 1997 1999\n"));
  CHECK(job.driver.stages_opened == 1);
}

TEST_CASE("a perfect power is searched as its root, once") {
  const std::string p = prime_after("3^31");
  const std::string q = prime_after("10^60");
  check_product({q, q, q, q, q, q});

  const Product product({"2", p, p, p, q, q, q});
  FactorJob job;
  CHECK(job.factor(product.token) == product.line);
  CHECK(job.driver.stages_opened == 2);
}

TEST_CASE("a number is finished even if every curve finds many of its primes at once") {
  std::vector<std::string> primes{prime_after("70000")};
  while (primes.size() < 60) primes.push_back(prime_after(primes.back()));
  check_product(primes);
  primes.push_back(prime_after("10^50"));
  check_product(primes);
}

TEST_CASE("a curve that finds the whole number tries again with a lower bound") {
  const mpz_class number = mpz_class(prime_after("10^7")) * mpz_class(prime_after("3*10^7"));
  int splits = 0;
  for (std::int64_t sigma = 1000; sigma < 1020; ++sigma) {
    const auto divisor = kernels::factor::try_curve(number, {.sigma = sigma, .b1 = 5000});
    if (!divisor) continue;
    CHECK((*divisor > 1 && *divisor < number && number % *divisor == 0));
    ++splits;
  }
  CHECK(splits > 5);
}

TEST_CASE("curves work on divisors of a power of two plus one, small and huge") {
  FactorJob job;
  CHECK(job.factor("2^256+1").find(": 1238926361552897 9346") != std::string::npos);
  const mpz_class huge = (mpz_class(1) << 4096) + 1;
  const auto divisor = kernels::factor::try_curve(huge, {.sigma = 1000, .b1 = 300});
  CHECK((divisor && huge % *divisor == 0));
}

TEST_CASE("PARI reaching its ceiling is an exception, and PARI stays usable") {
  const std::vector<std::string> of_twelve{"2", "2", "3"};
  REQUIRE(pari_factor("12", PariMethod::complete) == of_twelve);
  const std::string semiprime =
      jobs::factor::evaluate(prime_after("3^49") + "*" + prime_after("7^28"));
  paristack_setsize(1 << 15, 1 << 16);
  CHECK_THROWS_AS(pari_factor(semiprime, PariMethod::sieve), kernels::factor::PariError);
  CHECK(pari_factor("12", PariMethod::complete) == of_twelve);
  paristack_setsize(jobs::factor::kPariStack, jobs::factor::kPariStackCeiling);
}

TEST_CASE("PARI installs no signal handlers") {
  const auto handlers = [] {
    std::vector<void (*)(int)> found;
    for (const int number : {SIGINT, SIGSEGV, SIGBUS, SIGFPE, SIGPIPE}) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      found.push_back(action.sa_handler);
    }
    return found;
  };
  const auto before = handlers();
  pari_factor("12", PariMethod::complete);
  CHECK((handlers() == before));
}

/// Checks the rows of the sample table whose second largest prime has this many digits.
void check_known_rows(std::size_t least_digits, std::size_t most_digits) {
  const auto samples = samples_or_skip();
  if (!samples) return;
  const std::string table = wire::File::open(*samples + "/factor/known.tsv").read_to_end();
  std::string_view rows = table;
  jobs::factor::pop_line(rows);
  std::string numbers;
  std::string expected;
  while (!rows.empty()) {
    std::string row(jobs::factor::pop_line(rows));
    row.erase(row.rfind('\t'));
    row.replace(row.find('\t'), 1, ": ");
    const jobs::factor::Line line = jobs::factor::parse_line(row).value();
    const std::vector<std::string>& primes = line.factors.primes;
    const std::size_t digits = primes.size() < 2 ? 0 : primes[primes.size() - 2].size();
    if (digits < least_digits || digits > most_digits) continue;
    numbers += line.number + "\n";
    expected += row + "\n";
  }
  REQUIRE(!numbers.empty());
  CHECK(FactorJob().factor(numbers) == expected);
}

TEST_CASE("the quick sample numbers have their known factors") { check_known_rows(0, 20); }

TEST_CASE("the sample semiprime of 59 digits has its known factors") { check_known_rows(30, 30); }

}  // namespace
}  // namespace skep::test
