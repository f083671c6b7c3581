#include "wire/template.hpp"

#include <algorithm>

#include "wire/fields.hpp"

namespace skep::wire {

bool Pattern::matches(const Value& field) const {
  if (const Value* value = literal()) return *value == field;
  const Type* type = std::get_if<Type>(&form_);
  return type == nullptr || *type == field.type();
}

Value Pattern::to_value() const {
  if (const Value* value = literal()) return List(1, *value);
  const Type* type = std::get_if<Type>(&form_);
  return type != nullptr ? wire::to_value(*type) : Value();
}

Pattern Pattern::from_value(const Value& value) {
  if (value.is_nil()) return Any{};
  if (value.type() == Type::string) return wire::from_value<Type>(value);
  const auto* list = value.get_if<List>();
  if (list == nullptr || list->size() != 1) {
    throw BadInput("a template's field is nil, a type's name, or a list of one value");
  }
  return list->front();
}

bool matches(const Template& pattern, const Tuple& tuple) {
  return pattern.empty() || std::ranges::equal(pattern, tuple, &Pattern::matches);
}

}  // namespace skep::wire
