#include "jobs/factor/expression.hpp"

#include <fmt/core.h>

#include <boost/multiprecision/cpp_int.hpp>

#include "jobs/factor/tuning.hpp"
#include "wire/error.hpp"

namespace skep::jobs::factor {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

/// A little more than `kMaxDigits` digits take, so that `10^kMaxDigits - 1` can be computed.
constexpr std::uint64_t kMaxBits = kMaxDigits * 3322 / 1000;

[[noreturn]] void refuse_syntax() {
  throw wire::BadInput("is not a valid positive integer, nor an expression such as 2^128+1");
}

[[noreturn]] void refuse_size() {
  throw wire::BadInput(fmt::format("is too large: the limit is {} digits", kMaxDigits));
}

/// The base 2 logarithm of the magnitude, rounded down.
std::uint64_t log2_floor(const Integer& value) { return value == 0 ? 0 : msb(abs(value)); }

void require_small(const Integer& value) {
  if (log2_floor(value) > kMaxBits) refuse_size();
}

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789"));
}

std::string plain_decimal(std::string_view digits) {
  if (digits.empty()) refuse_syntax();
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  if (digits.size() > kMaxDigits) refuse_size();
  return std::string(digits);
}

Integer exact_quotient(const Integer& dividend, const Integer& divisor) {
  if (divisor == 0) throw wire::BadInput("divides by zero");
  Integer quotient;
  Integer remainder;
  divide_qr(dividend, divisor, quotient, remainder);
  if (remainder != 0) throw wire::BadInput("has a division that leaves a remainder");
  return quotient;
}

Integer raised(const Integer& base, const Integer& exponent) {
  if (exponent < 0) throw wire::BadInput("has a negative exponent");
  if (exponent == 0) return 1;
  if (abs(base) <= 1) return bit_test(exponent, 0) ? base : abs(base);
  if (exponent > kMaxBits / log2_floor(base)) refuse_size();
  Integer result = pow(base, exponent.convert_to<unsigned>());
  require_small(result);
  return result;
}

Integer factorial(const Integer& count) {
  if (count < 0) throw wire::BadInput("has the factorial of a negative number");
  if (count > kMaxDigits) refuse_size();
  Integer result = 1;
  for (auto next = count.convert_to<unsigned>(); next > 1; --next) {
    result *= next;
    require_small(result);
  }
  return result;
}

/// Recursive descent, with one method for each level of precedence.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : rest_(text) {}

  Integer whole() {
    Integer value = sum();
    skip_blanks();
    if (!rest_.empty()) refuse_syntax();
    return value;
  }

 private:
  Integer sum() {
    for (Integer value = product();; require_small(value)) {
      if (take_operator('+')) {
        value += product();
      } else if (take_operator('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  Integer product() {
    for (Integer value = power();; require_small(value)) {
      if (take_operator('*')) {
        value *= power();
      } else if (take_operator('/')) {
        value = exact_quotient(value, power());
      } else {
        return value;
      }
    }
  }

  /// Takes one `!` only, because `5!!` usually means something other than `(5!)!`.
  Integer power() {
    Integer base = operand();
    if (take_operator('!')) base = factorial(base);
    return take_operator('^') ? raised(base, power()) : base;
  }

  Integer operand() {
    if (!take('(')) return literal();
    if (++nesting_ > kMaxNesting) {
      throw wire::BadInput(fmt::format("nests more than {} parentheses", kMaxNesting));
    }
    Integer value = sum();
    if (!take(')')) refuse_syntax();
    --nesting_;
    return value;
  }

  Integer literal() {
    const std::string_view digits = leading_digits(rest_);
    rest_.remove_prefix(digits.size());
    return Integer(plain_decimal(digits));  // Boost would take a leading zero for octal.
  }

  bool take_operator(char symbol) {
    if (!take(symbol)) return false;
    if (++operators_ > kMaxOperators) {
      throw wire::BadInput(fmt::format("has more than {} operators", kMaxOperators));
    }
    return true;
  }

  bool take(char symbol) {
    skip_blanks();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view rest_;
  int nesting_ = 0;
  int operators_ = 0;
};

}  // namespace

std::string evaluate(std::string_view token) {
  if (token.size() > kMaxTokenBytes) {
    throw wire::BadInput(fmt::format("is longer than {} characters", kMaxTokenBytes));
  }
  while (!token.empty() && is_blank(token.front())) token.remove_prefix(1);
  if (token.starts_with('+') && !leading_digits(token.substr(1)).empty()) token.remove_prefix(1);
  if (leading_digits(token) == token) return plain_decimal(token);

  const Integer value = ExpressionParser(token).whole();
  if (value < 0) throw wire::BadInput("is negative");
  return plain_decimal(value.str());
}

}  // namespace skep::jobs::factor
