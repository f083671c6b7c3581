#pragma once

#include <cstdint>

#include "wire/value.hpp"

namespace skep::wire {

/// Builds a value from a parser's events. A declared length is only a hint, so memory stays in
/// proportion to the input. Each step returns true, as parsers want, or throws `BadInput`.
class ValueBuilder {
 public:
  explicit ValueBuilder(std::size_t most_values = SIZE_MAX) : most_values_(most_values) {}

  bool push(Value&& value);
  /// A string, or the next key of the open map.
  bool push_text(std::string_view text);
  bool open_list(std::size_t declared = 0);
  bool open_map(std::size_t declared = 0);
  bool close();

  Value take() { return std::move(whole_); }

 private:
  struct Open {
    bool is_map = false;
    bool wants_key = false;
    List list;
    Map map;
  };

  Open& open(std::size_t declared);
  void require_room(std::size_t more) const;

  std::size_t most_values_;
  std::size_t values_ = 0;
  std::vector<Open> open_;
  Value whole_;
};

}  // namespace skep::wire
