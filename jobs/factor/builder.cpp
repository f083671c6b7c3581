#include "jobs/factor/builder.hpp"

#include <fmt/core.h>

#include "jobs/factor/expression.hpp"
#include "jobs/factor/shapes.hpp"
#include "jobs/factor/tuning.hpp"

namespace skep::jobs {
namespace {

constexpr std::size_t kSpillBytes = 256 << 10;

/// Fit for a message or a title, however long or binary the token is.
std::string excerpt_of(std::string_view token) {
  constexpr std::size_t kShown = 40;
  return wire::printable(token.substr(0, kShown)) + (token.size() > kShown ? "..." : "");
}

}  // namespace

void FactorBuilder::add_argument(std::string_view argument) { add_token(argument, 0); }

void FactorBuilder::add_text(std::string_view chunk) {
  for (;;) {
    const auto blank =
        std::find_if(chunk.begin(), chunk.end(), [](char c) { return factor::is_blank(c); });
    const std::string_view token(chunk.begin(), blank);
    if (blank == chunk.end()) return extend_partial(token);
    if (!partial_.empty()) {
      extend_partial(token);
      end_partial();
    } else if (!token.empty()) {
      add_token(token, line_);
    }
    if (*blank == '\n') ++line_;
    chunk.remove_prefix(token.size() + 1);
  }
}

void FactorBuilder::extend_partial(std::string_view more) {
  // One character past the limit is enough to have the token refused.
  partial_.append(more.substr(0, factor::kMaxTokenBytes + 1 - partial_.size()));
}

void FactorBuilder::end_partial() {
  if (!partial_.empty()) add_token(partial_, line_);
  partial_.clear();
}

void FactorBuilder::add_token(std::string_view token, std::int64_t line) {
  if (input_.numbers == 0) input_.draft.title = excerpt_of(token);
  if (token.size() <= factor::kMaxDigits && factor::is_plain_decimal(token)) {
    return add_number(token);
  }
  std::string decimal;
  try {
    decimal = factor::evaluate(token);
  } catch (const wire::BadInput& reason) {
    ++input_.bad_tokens;
    if (input_.complaints.size() == factor::kMaxComplaints) return;
    const std::string place = line > 0 ? fmt::format("line {}: ", line) : "";
    input_.complaints.push_back(fmt::format("{}'{}' {}", place, excerpt_of(token), reason.what()));
    return;
  }
  add_number(decimal);
}

void FactorBuilder::add_number(std::string_view decimal) {
  if (last_number_.bytes != std::ssize(decimal) + 1) {
    last_number_ = factor::Block::of_number(decimal.size());
  }
  large_digits_ += last_number_.large_digits;
  if (large_digits_ > factor::kMaxLargeDigits) {
    throw wire::BadInput(
        fmt::format("the numbers of more than {} digits come to over {}; post them as several jobs",
                    factor::kMidDigits, wire::format_size(factor::kMaxLargeDigits)));
  }
  ++input_.numbers;
  cutter_.add(last_number_);
  buffer_.append(decimal).push_back('\n');
  if (buffer_.size() >= kSpillBytes) spill();
}

void FactorBuilder::spill() {
  if (!file_) file_ = wire::File::create(scratch_ + "/numbers");
  file_->write(buffer_);
  buffer_.clear();
}

FactorInput FactorBuilder::finish() {
  end_partial();
  Draft& draft = input_.draft;
  draft.kind = factor::kKind;
  if (input_.numbers != 1) draft.title = wire::plural(input_.numbers, "number");
  draft.args = wire::to_value(
      factor::Args{.count = input_.numbers, .blocks = factor::pack_blocks(cutter_.blocks())});
  if (file_) {
    spill();
    draft.inputs.push_back(wire::Content::of_file(file_->path(), 0, file_->size()));
    draft.inputs.back().disposable = true;
  } else {
    draft.inputs.push_back(wire::Content::of(std::move(buffer_)));
  }

  const std::int64_t untold = input_.bad_tokens - std::ssize(input_.complaints);
  if (untold > 0) input_.complaints.push_back("and " + wire::plural(untold, "more bad token"));
  return std::move(input_);
}

}  // namespace skep::jobs
