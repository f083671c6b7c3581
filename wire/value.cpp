#include "wire/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "wire/error.hpp"

namespace skep::wire {
namespace {

Map sorted_by_key(Map map) {
  std::ranges::sort(map, {}, &Map::value_type::first);
  const auto twice = std::ranges::adjacent_find(map, {}, &Map::value_type::first);
  if (twice != map.end()) throw BadInput(fmt::format("a map has the key '{}' twice", twice->first));
  return map;
}

std::uint64_t hash_text(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

Value::Value() = default;
Value::Value(bool value) : data_(value) {}
Value::Value(std::int64_t value) : data_(value) {}
Value::Value(double value) : data_(value) {}
Value::Value(std::string value) : data_(std::move(value)) {}
Value::Value(std::string_view value) : data_(std::string(value)) {}
Value::Value(const char* value) : data_(std::string(value)) {}
Value::Value(Bytes value) : data_(std::move(value)) {}
Value::Value(const BlobRef& value) : data_(value) {}
Value::Value(List value) : data_(std::move(value)) {}
Value::Value(Map value) : data_(sorted_by_key(std::move(value))) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

void Value::throw_mismatch(Type wanted) const {
  constexpr auto kNames = names(Type{});
  throw BadInput(fmt::format("expected {}, found {}", kNames[static_cast<std::size_t>(wanted)],
                             kNames[data_.index()]));
}

const Value* Value::find(std::string_view key) const {
  const Map& map = as<Map>();
  const auto entry = std::lower_bound(
      map.begin(), map.end(), key, [](const auto& a, std::string_view b) { return a.first < b; });
  return entry != map.end() && entry->first == key ? &entry->second : nullptr;
}

bool Value::operator==(const Value& other) const {
  if (type() == Type::real && other.type() == Type::real) {
    return std::bit_cast<std::uint64_t>(as<double>()) ==
           std::bit_cast<std::uint64_t>(other.as<double>());
  }
  return data_ == other.data_;
}

std::uint64_t Value::hash() const {
  std::uint64_t seed = data_.index();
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
