#include "wire/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "wire/error.hpp"
#include "wire/text.hpp"

namespace skep::wire {
namespace {

Map sorted_by_key(Map map) {
  const auto out_of_order = [](const auto& a, const auto& b) { return a.first >= b.first; };
  if (std::adjacent_find(map.begin(), map.end(), out_of_order) == map.end()) return map;
  std::ranges::sort(map, {}, &Map::value_type::first);
  const auto twice = std::ranges::adjacent_find(map, {}, &Map::value_type::first);
  if (twice != map.end())
    throw BadInput(fmt::format("a map has the key '{}' twice", printable(twice->first)));
  return map;
}

/// Empty values are common, and all share one that is neither allocated nor counted.
template <class T>
std::shared_ptr<const void> share(T& value) {
  static const T* const kEmpty = new T();
  if (value != *kEmpty) return std::make_shared<T>(std::move(value));
  return {std::shared_ptr<const void>(), kEmpty};
}

std::uint64_t hash_text(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

Value::Value() = default;
Value::Value(bool value) : type_(Type::boolean), number_{.boolean = value} {}
Value::Value(std::int64_t value) : type_(Type::integer), number_{.integer = value} {}
Value::Value(double value) : type_(Type::real), number_{.real = value} {}
Value::Value(std::string value) : type_(Type::string), shared_(share(value)) {}
Value::Value(std::string_view value) : Value(std::string(value)) {}
Value::Value(const char* value) : Value(std::string_view(value)) {}
Value::Value(Bytes value) : type_(Type::bytes), shared_(share(value)) {}
Value::Value(const BlobRef& value) : type_(Type::blob), shared_(std::make_shared<BlobRef>(value)) {}
Value::Value(List value) : type_(Type::list), shared_(share(value)) {}
Value::Value(Map value)
    : type_(Type::map), shared_(std::make_shared<Map>(sorted_by_key(std::move(value)))) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept
    : type_(std::exchange(other.type_, Type::nil)),
      number_(other.number_),
      shared_(std::move(other.shared_)) {}
Value& Value::operator=(const Value& other) = default;
Value::~Value() = default;

Value& Value::operator=(Value&& other) noexcept {
  type_ = std::exchange(other.type_, Type::nil);
  number_ = other.number_;
  shared_ = std::move(other.shared_);
  return *this;
}

void Value::throw_mismatch(Type wanted) const {
  constexpr auto kNames = names(Type{});
  throw BadInput(fmt::format("expected {}, found {}", kNames[static_cast<std::size_t>(wanted)],
                             kNames[static_cast<std::size_t>(type_)]));
}

const Value* Value::find(std::string_view key) const {
  const Map& map = as<Map>();
  const auto entry = std::lower_bound(
      map.begin(), map.end(), key, [](const auto& a, std::string_view b) { return a.first < b; });
  return entry != map.end() && entry->first == key ? &entry->second : nullptr;
}

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_) return false;
  switch (type_) {
    case Type::nil:
      return true;
    case Type::boolean:
      return as<bool>() == other.as<bool>();
    case Type::integer:
      return as<std::int64_t>() == other.as<std::int64_t>();
    case Type::real:
      return std::bit_cast<std::uint64_t>(as<double>()) ==
             std::bit_cast<std::uint64_t>(other.as<double>());
    case Type::string:
      return as<std::string>() == other.as<std::string>();
    case Type::bytes:
      return as<Bytes>() == other.as<Bytes>();
    case Type::blob:
      return as<BlobRef>() == other.as<BlobRef>();
    case Type::list:
      return as<List>() == other.as<List>();
    case Type::map:
      return as<Map>() == other.as<Map>();
  }
  return false;
}

std::uint64_t Value::hash() const {
  auto seed = static_cast<std::uint64_t>(type_);
  switch (type()) {
    case Type::nil:
      return seed;
    case Type::boolean:
      return mix_hash(seed, as<bool>() ? 1 : 0);
    case Type::integer:
      return mix_hash(seed, static_cast<std::uint64_t>(as<std::int64_t>()));
    case Type::real:
      return mix_hash(seed, std::bit_cast<std::uint64_t>(as<double>()));
    case Type::string:
      return mix_hash(seed, hash_text(as<std::string>()));
    case Type::bytes:
      return mix_hash(seed, hash_text(as<Bytes>().data));
    case Type::blob:
      std::memcpy(&seed, as<BlobRef>().hash.data(), sizeof seed);
      return seed;
    case Type::list:
      for (const Value& item : as<List>()) seed = mix_hash(seed, item.hash());
      return seed;
    case Type::map:
      for (const auto& [key, item] : as<Map>()) {
        seed = mix_hash(mix_hash(seed, hash_text(key)), item.hash());
      }
      return seed;
  }
  return seed;
}

std::uint64_t mix_hash(std::uint64_t seed, std::uint64_t value) {
  // The SplitMix64 finaliser, so that consecutive integers spread over the whole range.
  std::uint64_t x = seed * 0x9e3779b97f4a7c15 + value + 1;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

std::size_t footprint(const Value& value) {
  constexpr std::size_t kShared = sizeof(Value) + 80;
  if (const auto* text = value.get_if<std::string>()) return kShared + text->size();
  if (const auto* bytes = value.get_if<Bytes>()) return kShared + bytes->data.size();
  if (const auto* list = value.get_if<List>()) return kShared + footprint(*list);
  const auto* map = value.get_if<Map>();
  if (map == nullptr) return value.type() == Type::blob ? kShared : sizeof(Value);
  std::size_t bytes = kShared;
  for (const auto& [key, item] : *map) bytes += sizeof(std::string) + key.size() + footprint(item);
  return bytes;
}

std::size_t footprint(const List& list) {
  std::size_t bytes = 0;
  for (const Value& item : list) bytes += footprint(item);
  return bytes;
}

void collect_blobs(const Value& value, std::vector<BlobRef>& found) {
  if (const auto* blob = value.get_if<BlobRef>()) {
    found.push_back(*blob);
  } else if (const auto* list = value.get_if<List>()) {
    for (const Value& item : *list) collect_blobs(item, found);
  } else if (const auto* map = value.get_if<Map>()) {
    for (const auto& entry : *map) collect_blobs(entry.second, found);
  }
}

}  // namespace skep::wire
