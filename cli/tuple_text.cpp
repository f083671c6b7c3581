#include "cli/tuple_text.hpp"

#include <fmt/core.h>

#include "wire/codec.hpp"
#include "wire/fields.hpp"
#include "wire/json.hpp"

namespace skep::cli {
namespace {

wire::Pattern pattern_from_word(const std::string& word) {
  if (word == "_") return wire::Any{};
  for (const std::string_view type : names(wire::Type{})) {
    if (word == fmt::format(":{}", type)) return wire::from_value<wire::Type>(type);
  }
  if (!wire::is_utf8(word)) {
    throw wire::BadInput(fmt::format(
        R"('{}' is not UTF-8; write bytes as {{"$bytes":"BASE64URL"}})", wire::printable(word)));
  }
  return wire::parse_json(word).value_or(word);
}

}  // namespace

wire::Template template_from_words(const Command::Words& words) {
  wire::Template pattern;
  for (const std::string& word : words) pattern.push_back(pattern_from_word(word));
  return pattern;
}

wire::Tuple tuple_from_words(const Command::Words& words) {
  wire::Tuple tuple;
  for (const std::string& word : words) {
    const wire::Pattern field = pattern_from_word(word);
    if (field.literal() == nullptr) {
      throw wire::BadInput(fmt::format(
          R"({0} is a wildcard, which a tuple cannot hold; for the text, write '"{0}"')", word));
    }
    tuple.push_back(*field.literal());
  }
  wire::checked_size(tuple);
  return tuple;
}

wire::Tuple tuple_from_json(std::string_view text) {
  const std::optional<wire::Value> value = wire::parse_json(text);
  if (!value || value->type() != wire::Type::list) {
    throw wire::BadInput(R"(it is not a JSON array such as ["temp","kitchen",21.5])");
  }
  wire::checked_size(value->as<wire::List>());
  return value->as<wire::List>();
}

}  // namespace skep::cli
