#pragma once

#include <initializer_list>
#include <variant>

#include "wire/value.hpp"

namespace skep::wire {

/// Matches every field.
struct Any {
  bool operator==(const Any&) const = default;
};

/// One field of a template: anything, anything of one type, or one value.
class Pattern {
 public:
  Pattern(Any any) : form_(any) {}
  Pattern(Type type) : form_(type) {}
  template <std::convertible_to<Value> T>
  Pattern(T value) : form_(Value(std::move(value))) {}

  [[nodiscard]] bool matches(const Value& field) const;
  /// The one value that matches, or null for a wildcard.
  [[nodiscard]] const Value* literal() const { return std::get_if<Value>(&form_); }

  /// Nil for anything, a type's name, or a list of the one value.
  [[nodiscard]] Value to_value() const;
  static Pattern from_value(const Value& value);

 private:
  std::variant<Any, Type, Value> form_;
};

/// Matches the tuples of its own length whose every field matches. The empty one matches all.
using Template = std::vector<Pattern>;

bool matches(const Template& pattern, const Tuple& tuple);

}  // namespace skep::wire
