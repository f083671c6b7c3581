#include "wire/value_builder.hpp"

#include "wire/error.hpp"
#include "wire/limits.hpp"

namespace skep::wire {

bool ValueBuilder::open() {
  if (starts_.size() == limits::kMessageDepth) throw BadInput("values are nested too deeply");
  starts_.push_back(std::ssize(stack_));
  return true;
}

List::iterator ValueBuilder::close() {
  const auto first = stack_.begin() + starts_.back();
  starts_.pop_back();
  return first;
}

bool ValueBuilder::close_list() {
  const auto first = close();
  List list(std::make_move_iterator(first), std::make_move_iterator(stack_.end()));
  stack_.erase(first, stack_.end());
  return push(std::move(list));
}

bool ValueBuilder::close_map() {
  const auto first = close();
  Map map;
  map.reserve(static_cast<std::size_t>(stack_.end() - first) / 2);
  for (auto key = first; key != stack_.end(); key += 2) {
    if (key->type() != Type::string) throw BadInput("a map's key is not a string");
    map.emplace_back(key->as<std::string>(), std::move(key[1]));
  }
  stack_.erase(first, stack_.end());
  return push(std::move(map));
}

}  // namespace skep::wire
