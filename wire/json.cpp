#include "wire/json.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "wire/keys.hpp"
#include "wire/limits.hpp"
#include "wire/value_builder.hpp"

namespace skep::wire {
namespace {

struct BlobForm {
  std::string hash;
  std::int64_t size = 0;
  std::string server;
  SKEP_FIELDS(hash, size, server)
};

bool is_tagged(const Map& map) {
  if (map.size() != 1) return false;
  const std::string& key = map.front().first;
  return key == "$bytes" || key == "$float" || key == "$int" || key == "$blob" || key == "$map";
}

std::string json_string(const std::string& text) { return nlohmann::json(to_utf8(text)).dump(); }

std::string json_integer(std::int64_t number, LargeIntegers large) {
  constexpr std::int64_t kSafest = (std::int64_t{1} << 53) - 1;
  const bool bare = large == LargeIntegers::bare || (-kSafest <= number && number <= kSafest);
  return bare ? std::to_string(number) : fmt::format(R"({{"$int":"{}"}})", number);
}

std::string json_float(double number) {
  if (std::isnan(number)) return R"({"$float":"nan"})";
  const std::string text = fmt::format("{}", number);
  if (std::isinf(number)) return fmt::format(R"({{"$float":"{}"}})", text);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string json_object(const Map& map, LargeIntegers large) {
  std::string text = "{";
  for (const auto& [key, item] : map) {
    text +=
        fmt::format("{}{}:{}", text.size() > 1 ? "," : "", json_string(key), to_json(item, large));
  }
  return text + "}";
}

Value untag(const Value& value);

Value untag_entries(Map map) {
  for (auto& entry : map) entry.second = untag(entry.second);
  return map;
}

Value untag_blob(const BlobForm& form) {
  BlobRef blob{.size = form.size};
  std::int64_t server = 0;
  const char* end = form.server.data() + form.server.size();
  const auto [stop, fault] = std::from_chars(form.server.data(), end, server);
  if (!from_hex(form.hash, blob.hash) || form.size < 0 || stop != end || fault != std::errc()) {
    throw BadInput("$blob needs a hash of 64 hexadecimal digits, a size and a server");
  }
  blob.server = ServerId{server};
  return blob;
}

Value untag(const Value& value) {
  if (const auto* list = value.get_if<List>()) {
    List items;
    items.reserve(list->size());
    for (const Value& item : *list) items.push_back(untag(item));
    return items;
  }
  const auto* map = value.get_if<Map>();
  if (map == nullptr) return value;
  if (!is_tagged(*map)) return untag_entries(*map);
  const auto& [tag, body] = map->front();
  if (tag == "$map") return untag_entries(body.as<Map>());
  if (tag == "$blob") return untag_blob(from_value<BlobForm>(body));
  if (tag == "$float" && body.type() == Type::real) return body;
  if (tag == "$float" && body.type() == Type::integer)
    return static_cast<double>(body.as<std::int64_t>());
  const auto& text = body.as<std::string>();
  if (tag == "$int") return parse_integer(text, INT64_MIN, INT64_MAX);
  if (tag == "$bytes") {
    if (auto bytes = from_base64url(text)) return Bytes{std::move(*bytes)};
    throw BadInput("$bytes needs unpadded base64url text");
  }
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text == "inf") return std::numeric_limits<double>::infinity();
  if (text == "-inf") return -std::numeric_limits<double>::infinity();
  throw BadInput(R"($float is a number, "nan", "inf" or "-inf")");
}

class JsonEvents final : public nlohmann::json::json_sax_t {
 public:
  Value take() { return builder_.take(); }
  /// Why the JSON cannot be a value. It matters only if the whole text turns out to be JSON.
  std::string objection;

  bool null() override { return builder_.push({}); }
  bool boolean(bool value) override { return builder_.push(value); }
  bool number_integer(std::int64_t value) override { return builder_.push(value); }
  bool number_unsigned(std::uint64_t value) override {
    if (!std::in_range<std::int64_t>(value)) object_to_integer(std::to_string(value));
    return builder_.push(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& text) override {
    if (text.find_first_of(".eE") == std::string::npos) object_to_integer(text);
    return builder_.push(value);
  }
  bool string(std::string& text) override { return builder_.push_text(text); }
  bool key(std::string& text) override { return builder_.push_text(text); }
  bool binary(binary_t& /*never in JSON*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return builder_.open_map(); }
  bool start_array(std::size_t /*size*/) override { return builder_.open_list(); }
  bool end_object() override { return builder_.close(); }
  bool end_array() override { return builder_.close(); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*cause*/) override {
    return false;
  }

 private:
  void object_to_integer(const std::string& text) {
    objection =
        fmt::format("{0} does not fit a 64-bit integer; write \"{0}\" to keep it as text", text);
  }

  ValueBuilder builder_{limits::kMessageValues};
};

}  // namespace

std::string to_json(const Value& value, LargeIntegers large) {
  switch (value.type()) {
    case Type::nil:
      return "null";
    case Type::boolean:
      return value.as<bool>() ? "true" : "false";
    case Type::integer:
      return json_integer(value.as<std::int64_t>(), large);
    case Type::real:
      return json_float(value.as<double>());
    case Type::string:
      return json_string(value.as<std::string>());
    case Type::bytes:
      return fmt::format(R"({{"$bytes":"{}"}})", to_base64url(value.as<Bytes>().data));
    case Type::blob: {
      const auto& blob = value.as<BlobRef>();
      const BlobForm form{to_hex(blob.hash), blob.size,
                          std::to_string(static_cast<std::int64_t>(blob.server))};
      return fmt::format(R"({{"$blob":{}}})", to_json(to_value(form)));
    }
    case Type::list: {
      std::string text = "[";
      for (const Value& item : value.as<List>())
        text += (text.size() > 1 ? "," : "") + to_json(item, large);
      return text + "]";
    }
    case Type::map: {
      const std::string text = json_object(value.as<Map>(), large);
      return is_tagged(value.as<Map>()) ? fmt::format(R"({{"$map":{}}})", text) : text;
    }
  }
  return "null";
}

std::optional<Value> parse_json(std::string_view text) {
  JsonEvents events;
  if (!nlohmann::json::sax_parse(text, &events)) return std::nullopt;
  if (!events.objection.empty()) throw BadInput(events.objection);
  return untag(events.take());
}

}  // namespace skep::wire
