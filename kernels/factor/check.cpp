#include "kernels/factor/check.hpp"

#include <fmt/core.h>

#include "jobs/factor/tuning.hpp"
#include "kernels/factor/montgomery.hpp"
#include "kernels/factor/reduction.hpp"

namespace skep::kernels::factor {
namespace {

using jobs::factor::is_plain_decimal;

/// Divides `rest` by each of `factors`. False unless they rise from 2 up, and all go into it.
bool divide_out(mpz_class& rest, const std::vector<std::string>& factors) {
  mpz_class least = 2;
  for (const std::string& text : factors) {
    if (text.size() > jobs::factor::kMaxDigits || !is_plain_decimal(text)) return false;
    const mpz_class next(text);
    if (next < least || mpz_divisible_p(rest.get_mpz_t(), next.get_mpz_t()) == 0) return false;
    rest /= next;
    least = next;
  }
  return true;
}

/// A search is sure to end only on what a reduction leaves.
bool is_searchable(const std::string& text) {
  const mpz_class number(text);
  return text.size() > jobs::factor::kMidDigits && mpz_odd_p(number.get_mpz_t()) &&
         mpz_perfect_power_p(number.get_mpz_t()) == 0 && !is_probable_prime(number);
}

Fault check_factors(const std::string& number, const Factors& factors) {
  mpz_class rest(number);
  if (!divide_out(rest, factors.primes) || !divide_out(rest, factors.composites) || rest != 1) {
    return "the factors are not in order, or their product is not the number";
  }
  for (const std::string& prime : factors.primes) {
    if (!is_probable_prime(mpz_class(prime))) return "a factor is not prime";
  }
  if (!std::all_of(factors.composites.begin(), factors.composites.end(), is_searchable)) {
    return "an unfinished factor is not a hard composite";
  }
  return std::nullopt;
}

/// `list` is what follows the colon.
bool lists_factors_of_word(std::string_view list, std::uint64_t number, WordFactorer& words) {
  std::uint64_t product = 1;
  std::uint64_t least = 2;
  while (list.starts_with(' ')) {
    const std::string_view text = list.substr(1, list.find(' ', 1) - 1);
    list.remove_prefix(text.size() + 1);
    const std::uint64_t prime = parse_word(text).value_or(0);
    if (prime < least || !words.is_prime(prime)) return false;
    if (high_product(product, prime) != 0) return false;
    product *= prime;
    least = prime;
  }
  return list.empty() && product == std::max<std::uint64_t>(number, 1);
}

/// Adds the line's composites, if it has any, to `unfinished`.
Fault check_line(std::string_view number, std::string_view text, WordFactorer& words,
                 std::vector<std::vector<std::string>>& unfinished) {
  if (!text.starts_with(number) || !text.substr(number.size()).starts_with(':')) {
    return "it is not about the batch's number";
  }
  if (const auto word = parse_word(number)) {
    if (lists_factors_of_word(text.substr(number.size() + 1), *word, words)) return std::nullopt;
    return "it does not list the number's prime factors";
  }
  std::optional<jobs::factor::Line> line = jobs::factor::parse_line(text);
  if (!line) return "it is malformed";
  if (Fault fault = check_factors(line->number, line->factors)) return fault;
  if (!line->factors.composites.empty()) unfinished.push_back(std::move(line->factors.composites));
  return std::nullopt;
}

}  // namespace

Fault check_batch(const BatchTask& task, std::string_view numbers, const BatchResult& result,
                  std::string_view lines, WordFactorer& words) {
  if (result.begin != task.begin || result.end != task.end) return "it is for another batch";
  if (!lines.ends_with('\n')) return "the last line is cut short";
  std::vector<std::vector<std::string>> unfinished;
  for (std::int64_t count = 1; !numbers.empty(); ++count) {
    const std::string_view number = jobs::factor::pop_line(numbers);
    if (const Fault fault = check_line(number, jobs::factor::pop_line(lines), words, unfinished)) {
      return fmt::format("line {} of the batch: {}", count, *fault);
    }
  }
  if (!lines.empty()) return "it has more lines than the batch has numbers";
  if (unfinished != result.unfinished) return "its unfinished composites are not its lines'";
  return std::nullopt;
}

Fault check_search(const std::string& composite, const SearchResult& result) {
  if (!result.factors) return std::nullopt;
  if (result.factors->primes.size() + result.factors->composites.size() < 2) {
    return "it does not split the composite";
  }
  return check_factors(composite, *result.factors);
}

}  // namespace skep::kernels::factor
