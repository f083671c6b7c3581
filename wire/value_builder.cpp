#include "wire/value_builder.hpp"

#include <fmt/core.h>

#include "wire/error.hpp"
#include "wire/limits.hpp"

namespace skep::wire {
namespace {

constexpr std::size_t kMostReserved = 256;

}  // namespace

void ValueBuilder::require_room(std::size_t more) const {
  if (more > most_values_ - values_)
    throw BadInput(fmt::format("there are more than {} values", most_values_));
}

bool ValueBuilder::push(Value&& value) {
  require_room(1);
  ++values_;
  if (open_.empty()) {
    whole_ = std::move(value);
  } else if (Open& parent = open_.back(); !parent.is_map) {
    parent.list.push_back(std::move(value));
  } else if (std::exchange(parent.wants_key, true)) {
    throw BadInput("a map's key is not a string");
  } else {
    parent.map.back().second = std::move(value);
  }
  return true;
}

bool ValueBuilder::push_text(std::string_view text) {
  if (open_.empty() || !std::exchange(open_.back().wants_key, false)) return push(text);
  open_.back().map.emplace_back(text, Value());
  return true;
}

ValueBuilder::Open& ValueBuilder::open(std::size_t declared) {
  if (open_.size() == limits::kMessageDepth) throw BadInput("values are nested too deeply");
  require_room(declared);
  open_.reserve(8);
  return open_.emplace_back();
}

bool ValueBuilder::open_list(std::size_t declared) {
  open(declared).list.reserve(std::min(declared, kMostReserved));
  return true;
}

bool ValueBuilder::open_map(std::size_t declared) {
  Open& fresh = open(declared);
  fresh.is_map = fresh.wants_key = true;
  fresh.map.reserve(std::min(declared, kMostReserved));
  return true;
}

bool ValueBuilder::close() {
  Open& last = open_.back();
  Value value = last.is_map ? Value(std::move(last.map)) : Value(std::move(last.list));
  open_.pop_back();
  return push(std::move(value));
}

}  // namespace skep::wire
