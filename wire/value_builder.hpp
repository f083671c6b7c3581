#pragma once

#include "wire/value.hpp"

namespace skep::wire {

/// Builds a value from a parser's events. It never allocates from a declared length, so memory
/// stays in proportion to the input. Each step returns true, as parsers want, or throws `BadInput`.
class ValueBuilder {
 public:
  bool push(Value&& value) {
    stack_.push_back(std::move(value));
    return true;
  }
  /// Starts a list, or a map of keys and values in turn.
  bool open();
  bool close_list();
  bool close_map();

  Value take() { return std::move(stack_.back()); }

 private:
  List::iterator close();

  List stack_;
  std::vector<std::ptrdiff_t> starts_;
};

}  // namespace skep::wire
