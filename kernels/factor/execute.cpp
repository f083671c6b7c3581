#include "kernels/factor/execute.hpp"

#include <charconv>

#include "jobs/factor/tuning.hpp"
#include "kernels/factor/curves.hpp"
#include "kernels/factor/pari_factor.hpp"
#include "kernels/factor/reduction.hpp"

namespace skep::kernels::factor {
namespace {

/// What `append_line` would write, without a string for each factor.
void append_word_line(std::string& out, std::string_view number,
                      std::span<const std::uint64_t> primes) {
  // The longest list is that of 2^63, where every bit takes two characters.
  std::array<char, 2 * 64 + 2> list;
  char* end = list.data();
  *end++ = ':';
  for (const std::uint64_t prime : primes) {
    *end++ = ' ';
    end = std::to_chars(end, list.data() + list.size(), prime).ptr;
  }
  *end++ = '\n';
  out.append(number).append(list.data(), static_cast<std::size_t>(end - list.data()));
}

Factors factor_quickly(std::string_view number, WordFactorer& words) {
  Reduction reduction(words);
  reduction.add_number(mpz_class(std::string(number)));
  reduction.run_curves(kCurveFamily, 0, jobs::factor::batch_curves(reduction.composite_digits()));
  return reduction.factors();
}

SearchResult search_result(const Reduction& reduction) {
  Factors factors = reduction.factors();
  if (factors.primes.size() + factors.composites.size() < 2) return {};
  return {std::move(factors)};
}

}  // namespace

BatchResult execute_batch(const BatchTask& task, jobs::Context& context, WordFactorer& words) {
  constexpr std::size_t kUsualGrowth = 3;
  BatchResult result{.begin = task.begin, .end = task.end};
  std::string_view numbers = context.input(0);
  std::string out;
  out.reserve(numbers.size() * kUsualGrowth);
  while (!numbers.empty()) {
    const std::string_view number = jobs::factor::pop_line(numbers);
    if (const auto word = parse_word(number)) {
      append_word_line(out, number, words.factor(*word));
      continue;
    }
    if (number.size() > jobs::factor::kMaxDigits || !jobs::factor::is_plain_decimal(number)) {
      throw wire::BadInput("the factor job's input has a line that is not a plain decimal number");
    }
    Factors factors = factor_quickly(number, words);
    jobs::factor::append_line(out, number, factors);
    if (!factors.composites.empty()) result.unfinished.push_back(std::move(factors.composites));
  }
  context.add_output(out);
  return result;
}

SearchResult execute_curves(const CurvesTask& task, WordFactorer& words) {
  Reduction reduction(words);
  reduction.add_composite(mpz_class(task.composite));
  reduction.run_curves(task.family, task.first, task.end);
  return search_result(reduction);
}

SearchResult execute_sieve(const SieveTask& task, WordFactorer& words) {
  std::vector<std::string> divisors;
  try {
    divisors = pari_factor(task.composite, PariMethod::sieve);
  } catch (const PariError&) {
    return {};  // A sieve that runs out of memory must not fail the job: the curves go on.
  }
  Reduction reduction(words);
  for (const std::string& divisor : divisors) reduction.add_divisor(mpz_class(divisor));
  return search_result(reduction);
}

}  // namespace skep::kernels::factor
