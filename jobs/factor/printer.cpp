#include "jobs/factor/printer.hpp"

#include <algorithm>

namespace skep::jobs {
namespace {

constexpr std::int64_t kUntouchedSliceBytes = 1 << 20;

void append_untouched(std::string& out, const std::string& number) {
  factor::Factors factors;
  if (number != "0" && number != "1") factors.composites.push_back(number);
  factor::append_line(out, number, factors);
}

}  // namespace

void FactorPrinter::add(const client::Part& part) {
  auto news = wire::from_value<factor::News>(part.value);
  if (auto* split = std::get_if<factor::Split>(&news)) {
    if (split->line >= line_) splits_.emplace(split->line, std::move(*split));
  } else {
    const auto& lines = std::get<factor::Lines>(news);
    if (part.pieces.size() != 1) throw wire::BadInput("a batch of the answer has no text");
    if (lines.begin >= position_) batches_.emplace(lines.begin, Waiting{lines.end, part.pieces[0]});
  }
  advance();
}

void FactorPrinter::finish(const client::Order* order) {
  giving_up_ = true;
  const auto skip_to = [&](std::int64_t next) {
    if (order != nullptr) print_untouched(order->inputs.at(0).slice(position_, next - position_));
    position_ = next;
  };
  for (advance(); !batches_.empty(); advance()) skip_to(batches_.begin()->first);
  if (order != nullptr) skip_to(order->inputs.at(0).size);
}

void FactorPrinter::advance() {
  held_printed_ += print_lines(std::string_view(held_).substr(held_printed_));
  while (held_printed_ == held_.size() && batches_.contains(position_)) {
    const Waiting batch = std::move(batches_.extract(position_).mapped());
    line_ = std::exchange(position_, batch.end);
    reader_.read({&batch.text, 1}, [&](std::size_t /*index*/, const wire::Content& content) {
      const wire::Mapped text(content);
      held_ = text.bytes().substr(print_lines(text.bytes()));
      held_printed_ = 0;
    });
  }
}

std::size_t FactorPrinter::print_lines(std::string_view text) {
  std::string_view rest = text;
  while (!rest.empty()) {
    // With no newline before the bracket, `npos + 1` is the start of the text.
    const std::size_t bracket = rest.find('[');
    const std::size_t finished =
        bracket == std::string_view::npos ? rest.size() : rest.rfind('\n', bracket) + 1;
    if (finished > 0) {
      sink_(rest.substr(0, finished));
      rest.remove_prefix(finished);
      continue;
    }
    std::string_view after = rest;
    if (!print_unfinished(factor::pop_line(after))) break;
    rest = after;
  }
  return text.size() - rest.size();
}

bool FactorPrinter::print_unfinished(std::string_view text) {
  std::optional<factor::Line> line = factor::parse_line(text);
  if (!line) throw wire::BadInput("a line of the answer is damaged");
  const auto [first, last] = splits_.equal_range(line_);
  for (auto entry = first; entry != last; ++entry) {
    line->factors.replace(entry->second.composite, entry->second.factors);
  }
  if (!line->factors.composites.empty() && !giving_up_) return false;

  splits_.erase(first, last);
  ++line_;
  line->factors.sort();
  std::string out;
  factor::append_line(out, line->number, line->factors);
  sink_(out);
  return true;
}

void FactorPrinter::print_untouched(const wire::Piece& numbers) {
  std::vector<wire::Piece> slices;
  for (std::int64_t start = 0; start < numbers.size; start += kUntouchedSliceBytes) {
    slices.push_back(numbers.slice(start, std::min(kUntouchedSliceBytes, numbers.size - start)));
  }
  std::string number;  // It may go on in the next slice.
  reader_.read(slices, [&](std::size_t /*index*/, const wire::Content& content) {
    std::string out;
    for (const char c : content.read()) {
      if (c == '\n') {
        append_untouched(out, number);
        number.clear();
      } else {
        number.push_back(c);
      }
    }
    sink_(out);
  });
}

}  // namespace skep::jobs
