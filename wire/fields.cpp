#include "wire/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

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

void throw_out_of_range(std::int64_t number) {
  throw BadInput(fmt::format("{} is out of range", number));
}

Layout::Layout(std::string_view names, List omitted) : omitted_(std::move(omitted)) {
  while (!names.empty()) names_.push_back(pop_name(names));
  names_.emplace_back("type");
  omitted_.resize(names_.size());
  sorted_.resize(names_.size());
  std::iota(sorted_.begin(), sorted_.end(), 0);
  std::ranges::sort(sorted_, {}, [this](std::size_t place) { return names_[place]; });
}

Value Layout::gather(std::initializer_list<Source> members, std::string_view type) const {
  Map map;
  map.reserve(members.size() + std::size_t{!type.empty()});
  for (const std::size_t place : sorted_) {
    if (place < members.size()) {
      const Source& source = members.begin()[place];
      Value value = source.to_value(source.member);
      if (!value.is_nil() && value != omitted_[place])
        map.emplace_back(names_[place], std::move(value));
    } else if (!type.empty()) {
      map.emplace_back(names_[place], type);
    }
  }
  return map;
}

void Layout::scatter(const Value& map, std::initializer_list<Target> members) const {
  auto name = names_.begin();
  for (const Target& target : members) {
    if (const Value* value = map.find(*name)) {
      try {
        target.assign(target.member, *value);
      } catch (const BadInput& cause) {
        throw BadInput(fmt::format("{}: {}", *name, cause.what()));
      }
    }
    ++name;
  }
}

}  // namespace skep::wire::detail
