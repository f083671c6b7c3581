#pragma once

#include <set>

#include <functional>
#include "wire/fields.hpp"

namespace skep::web {

/// A JSON object from a request. Each getter throws `wire::BadInput`, naming the key, and leaves
/// its target alone if the key is absent or null.
class Form {
 public:
  explicit Form(std::string_view json);

  template <class T>
  void get(const std::string& key, T& target) {
    read(key, [&](const wire::Value& value) { target = wire::from_value<T>(value); });
  }
  void get(const std::string& key, std::int64_t least, std::int64_t most, std::int64_t& target);
  /// Seconds, or text such as "10m".
  void get(const std::string& key, std::optional<wire::Duration>& target);
  /// A string, or a number as it is written.
  void get_text(const std::string& key, std::string& target);
  void read(const std::string& key, const std::function<void(const wire::Value&)>& take);

  /// Refuses a key that no getter has asked for, so that a misspelt one is not passed over.
  void finish() const;

 private:
  wire::Value object_;
  std::set<std::string> known_;
};

/// A string, or a number as it is written.
std::string text_of(const wire::Value& value);

}  // namespace skep::web
