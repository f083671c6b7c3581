#include "wire/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skep::wire::detail {

std::string_view pop_name(std::string_view& list) {
  const std::string_view name = list.substr(0, list.find(','));
  list.remove_prefix(std::min(list.find_first_not_of(", ", name.size()), list.size()));
  return name;
}

std::size_t index_of(std::span<const std::string_view> choices, const Value& name) {
  const auto found = std::ranges::find(choices, name.as<std::string>());
  if (found == choices.end()) {
    throw BadInput(fmt::format("unknown name '{}'", printable(name.as<std::string>())));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

void throw_in_field(std::string_view name, const BadInput& cause) {
  throw BadInput(fmt::format("{}: {}", name, cause.what()));
}

void throw_out_of_range(std::int64_t number) {
  throw BadInput(fmt::format("{} is out of range", number));
}

void put(Map& map, std::string_view name, Value&& value) {
  if (!value.is_nil()) map.emplace_back(name, std::move(value));
}

}  // namespace skep::wire::detail
