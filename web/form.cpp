#include "web/form.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "wire/json.hpp"

namespace skep::web {

std::string text_of(const wire::Value& value) {
  const bool number = value.type() == wire::Type::integer || value.type() == wire::Type::real;
  return number ? wire::to_json(value) : value.as<std::string>();
}

Form::Form(std::string_view json) : object_(wire::parse_json(json).value_or(wire::Value())) {
  if (object_.type() != wire::Type::map) throw wire::BadInput("the body is not a JSON object");
}

void Form::read(const std::string& key, const std::function<void(const wire::Value&)>& take) {
  known_.insert(key);
  const wire::Value* value = object_.find(key);
  if (value == nullptr || value->is_nil()) return;
  try {
    take(*value);
  } catch (const wire::BadInput& cause) {
    throw wire::BadInput(fmt::format("{}: {}", key, cause.what()));
  }
}

void Form::get(const std::string& key, std::int64_t least, std::int64_t most,
               std::int64_t& target) {
  read(key, [&](const wire::Value& value) {
    target = wire::parse_integer(text_of(value), least, most);
  });
}

void Form::get(const std::string& key, std::optional<wire::Duration>& target) {
  read(key, [&](const wire::Value& value) { target = wire::parse_duration(text_of(value)); });
}

void Form::get_text(const std::string& key, std::string& target) {
  read(key, [&](const wire::Value& value) { target = text_of(value); });
}

void Form::finish() const {
  for (const auto& [key, value] : object_.as<wire::Map>()) {
    if (!known_.contains(key)) {
      throw wire::BadInput(fmt::format("'{}' has no meaning here; the keys are {}",
                                       wire::printable(key), fmt::join(known_, ", ")));
    }
  }
}

}  // namespace skep::web
