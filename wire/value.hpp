#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace skep::wire {

/// Binary data, as opposed to a string, which is UTF-8 text.
struct Bytes {
  std::string data;
  auto operator<=>(const Bytes&) const = default;
};

/// A SHA-256 digest.
using Hash = std::array<std::uint8_t, 32>;

/// Names one server of a grid.
enum class ServerId : std::int64_t {};

/// Names a file that a server keeps for as long as a tuple refers to it.
struct BlobRef {
  Hash hash{};
  std::int64_t size = 0;
  ServerId server{};
  auto operator<=>(const BlobRef&) const = default;
};

class Value;
using List = std::vector<Value>;
/// Sorted by key, with no key twice. `Value` establishes that on construction.
using Map = std::vector<std::pair<std::string, Value>>;

enum class Type { nil, boolean, integer, real, string, bytes, blob, list, map };

constexpr auto names(Type /*tag*/) {
  return std::to_array<std::string_view>(
      {"nil", "bool", "int", "float", "string", "bytes", "blob", "list", "map"});
}

/// One field of a tuple. It never changes, so copies share their data and cost little.
///
/// Equality is strict: the types must agree, and floats compare by their bits. So 1 is not 1.0,
/// 0.0 is not -0.0, and a NaN equals itself.
class Value {
 public:
  Value();
  Value(bool value);
  Value(std::int64_t value);
  template <std::signed_integral T>
  Value(T value) : Value(static_cast<std::int64_t>(value)) {}
  Value(double value);
  Value(std::string value);
  Value(std::string_view value);
  Value(const char* value);
  Value(Bytes value);
  Value(const BlobRef& value);
  Value(List value);
  /// Throws `BadInput` if a key occurs twice.
  Value(Map value);

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is_nil() const { return type_ == Type::nil; }

  /// The value if it is a `T`, else null.
  template <class T>
  [[nodiscard]] const T* get_if() const {
    if (type_ != type_of<T>()) return nullptr;
    return static_cast<const T*>(std::is_arithmetic_v<T> ? &number_ : shared_.get());
  }

  /// The value as a `T`. Throws `BadInput`, naming both types, if it is something else.
  template <class T>
  [[nodiscard]] const T& as() const {
    if (type_ != type_of<T>()) throw_mismatch(type_of<T>());
    return *get_if<T>();
  }

  /// The entry of a map under `key`, or null. Throws `BadInput` if this is not a map.
  [[nodiscard]] const Value* find(std::string_view key) const;

  [[nodiscard]] std::uint64_t hash() const;
  bool operator==(const Value& other) const;

 private:
  template <class T>
  static constexpr Type type_of() {
    constexpr Type kType = std::same_as<T, bool>           ? Type::boolean
                           : std::same_as<T, std::int64_t> ? Type::integer
                           : std::same_as<T, double>       ? Type::real
                           : std::same_as<T, std::string>  ? Type::string
                           : std::same_as<T, Bytes>        ? Type::bytes
                           : std::same_as<T, BlobRef>      ? Type::blob
                           : std::same_as<T, List>         ? Type::list
                           : std::same_as<T, Map>          ? Type::map
                                                           : Type::nil;
    static_assert(kType != Type::nil, "a value cannot hold this type");
    return kType;
  }

  [[noreturn]] void throw_mismatch(Type wanted) const;

  Type type_ = Type::nil;
  union {
    std::int64_t integer;
    double real;
    bool boolean;
  } number_{};
  /// What is not a number.
  std::shared_ptr<const void> shared_;
};

using Tuple = List;

/// Folds `value` into the running hash `seed`.
std::uint64_t mix_hash(std::uint64_t seed, std::uint64_t value);

/// About how much memory these values hold, if they share none of it.
std::size_t footprint(const Value& value);
std::size_t footprint(const List& list);

/// Appends every blob reference in `value`, at any depth.
void collect_blobs(const Value& value, std::vector<BlobRef>& found);

}  // namespace skep::wire
