#include "jobs/run/script.hpp"

#include <algorithm>
#include <utility>

#include "wire/error.hpp"

namespace skep::jobs::run {
namespace {

constexpr std::string_view kWordEnds = " \t\n;&|()<>";
constexpr std::string_view kQuotes = "'\"\\";

}  // namespace

void Script::add_text(std::string_view run) {
  for (const char c : run) {
    text_ += c;
    if (std::exchange(escaped_, false)) {
      starts_word_ = false;
    } else {
      follow(c);
    }
  }
}

void Script::add_variable(const std::string& name) {
  if (within() == Within::document && documents_.front().quoted) {
    throw wire::BadInput(
        "a placeholder does not work in a here-document whose end mark is in quotes; write <<END "
        "without them, or {{}} for a literal {}");
  }
  const std::string reference = "${" + name + "}";
  if (std::exchange(escaped_, false)) text_ += '\\';
  switch (within()) {
    case Within::single_quotes:
      text_ += "'\"" + reference + "\"'";
      break;
    case Within::commands:
    case Within::backticks:
      text_ += '"' + reference + '"';
      break;
    default:
      text_ += reference;
  }
  starts_word_ = false;
}

void Script::toggle(Within place) {
  if (within() == place) return nesting_.pop_back();
  nesting_.push_back(place);
}

void Script::follow(char c) {
  if (within() == Within::document) return follow_document(c);
  if (within() == Within::comment) {
    if (c != '\n') return;
    nesting_.pop_back();
  }
  const bool quoted = within() == Within::single_quotes || within() == Within::double_quotes;
  const bool commands = !quoted && within() != Within::arithmetic;
  if (c == '#' && within() == Within::commands && starts_word_ && !text_.ends_with("\"#") &&
      !text_.ends_with("'#"))
    return nesting_.push_back(Within::comment);
  if (c == '\'' && within() != Within::double_quotes) return toggle(Within::single_quotes);
  if (c == '"' && within() != Within::single_quotes) return toggle(Within::double_quotes);
  starts_word_ = !quoted && std::string_view(" \t\n;&|(<>`").find(c) != std::string_view::npos;
  if (within() == Within::single_quotes) return;
  if (c == '\\') escaped_ = true;
  if (c == '`') toggle(Within::backticks);
  if (c == '(' && (!quoted || text_.ends_with("$("))) {
    const bool arithmetic = text_.ends_with("$((") || within() == Within::arithmetic;
    nesting_.push_back(arithmetic ? Within::arithmetic : Within::commands);
  }
  if (c == ')' && !quoted && nesting_.size() > 1) nesting_.pop_back();
  if (commands && text_.ends_with("<<")) redirections_.push_back(text_.size());
  if (commands && c == '\n') end_line();
}

void Script::end_line() {
  if (redirections_.empty()) return;
  for (const std::size_t at : std::exchange(redirections_, {})) {
    const std::size_t start = text_.find_first_not_of("- \t", at);
    std::string word = text_.substr(start, text_.find_first_of(kWordEnds, start) - start);
    const bool quoted =
        std::erase_if(word, [](char c) { return kQuotes.find(c) != std::string_view::npos; }) > 0;
    if (!word.empty()) documents_.push_back({std::move(word), quoted});
  }
  if (!documents_.empty()) nesting_.push_back(Within::document);
}

void Script::follow_document(char c) {
  starts_word_ = false;
  if (c == '\n') {
    const std::size_t line = text_.find_first_not_of('\t', text_.rfind('\n', text_.size() - 2) + 1);
    if (text_.compare(line, text_.size() - 1 - line, documents_.front().end) != 0) return;
    documents_.pop_front();
    starts_word_ = documents_.empty();
    if (documents_.empty()) nesting_.pop_back();
  } else if (!documents_.front().quoted) {
    if (c == '\\') escaped_ = true;
    if (c == '`') toggle(Within::backticks);
    if (text_.ends_with("$(")) nesting_.push_back(Within::commands);
  }
}

}  // namespace skep::jobs::run
