#include "jobs/factor/line.hpp"

#include <algorithm>

namespace skep::jobs::factor {
namespace {

bool numerically_less(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

}  // namespace

void Factors::replace(const std::string& composite, const Factors& parts) {
  for (auto times = std::erase(composites, composite); times > 0; --times) {
    primes.insert(primes.end(), parts.primes.begin(), parts.primes.end());
    composites.insert(composites.end(), parts.composites.begin(), parts.composites.end());
  }
}

void Factors::sort() {
  std::sort(primes.begin(), primes.end(), numerically_less);
  std::sort(composites.begin(), composites.end(), numerically_less);
}

bool is_plain_decimal(std::string_view text) {
  if (text.empty() || (text.front() == '0' && text.size() > 1)) return false;
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

void append_line(std::string& out, std::string_view number, const Factors& factors) {
  out.append(number).push_back(':');
  for (const std::string& prime : factors.primes) out.append(" ").append(prime);
  for (const std::string& rest : factors.composites) out.append(" [").append(rest).push_back(']');
  out.push_back('\n');
}

std::optional<Line> parse_line(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  Line line{.number = std::string(text.substr(0, colon))};
  if (!is_plain_decimal(line.number)) return std::nullopt;
  text.remove_prefix(colon + 1);

  while (text.starts_with(' ')) {
    text.remove_prefix(1);
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(word.size());
    const bool bracketed = word.starts_with('[') && word.ends_with(']');
    if (bracketed) word = word.substr(1, word.size() - 2);
    if (!is_plain_decimal(word)) return std::nullopt;
    if (!bracketed && !line.factors.composites.empty()) return std::nullopt;
    (bracketed ? line.factors.composites : line.factors.primes).emplace_back(word);
  }
  if (!text.empty()) return std::nullopt;
  return line;
}

}  // namespace skep::jobs::factor
