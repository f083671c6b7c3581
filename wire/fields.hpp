#pragma once

// Typed structs to and from `Value`, so that no code past the edge handles field positions.
//
//   struct Tile { std::int64_t row = 0; std::string note; SKEP_FIELDS(row, note) };
//   Value value = to_value(Tile{3, "top"});   // {"note": "top", "row": 3}
//   Tile tile = from_value<Tile>(value);
//
// A struct is a map keyed by its members' names. Reading skips keys that it does not know and
// leaves absent members at their defaults, so adding a member is compatible. Renaming one changes
// the protocol or the stored format.
//
// | Member                          | Value                                              |
// |---------------------------------|----------------------------------------------------|
// | any integer, `Duration`         | int (microseconds for a duration)                  |
// | `double`, `float`               | float; an int is read too                          |
// | enum with a `names()` overload  | string; other enums (ids) are int                  |
// | `std::string`                   | string, mended to UTF-8; use `Bytes` for file names |
// | `std::optional`                 | the value, or absent                               |
// | `std::vector`, `std::map`       | list; map (the keys are strings)                   |
// | `std::variant` of structs       | the struct's map, plus "type": its `kType`         |

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>

#include <variant>
#include "wire/error.hpp"
#include "wire/text.hpp"
#include "wire/time.hpp"
#include "wire/value.hpp"

#define SKEP_FIELDS(...)                                            \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__;     \
  auto with_fields(auto skep_use) { return skep_use(__VA_ARGS__); } \
  auto with_fields(auto skep_use) const { return skep_use(__VA_ARGS__); }

/// For a struct that travels in great numbers: members that have their defaults are left out. That
/// makes those defaults a part of the format.
#define SKEP_TERSE static constexpr bool kTerse = true;

/// Gives an alternative of a variant the name that it travels under.
#define SKEP_TYPE(name) static constexpr std::string_view kType = #name;

namespace skep::wire {

template <class T>
Value to_value(const T& item);

/// Throws `BadInput`, naming the member, if `value` does not have the shape of a `T`.
template <class T>
T from_value(const Value& value);

/// The name of an enumerator, as it travels.
template <class E>
std::string_view name_of(E item) {
  return names(item)[static_cast<std::size_t>(item)];
}

namespace detail {

template <class T, template <class...> class Of>
inline constexpr bool kIs = false;
template <template <class...> class Of, class... Args>
inline constexpr bool kIs<Of<Args...>, Of> = true;

template <class T>
concept Struct = requires { T::kFieldNames; };
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T item) { names(item); };

/// Removes and returns the first of a comma-separated list of names.
std::string_view pop_name(std::string_view& list);
std::size_t index_of(std::span<const std::string_view> choices, const Value& name);
[[noreturn]] void throw_out_of_range(std::int64_t number);

/// The names of one struct's members. It does all that need not be compiled for each struct.
class Layout {
 public:
  struct Source {
    const void* member;
    Value (*to_value)(const void* member);
  };
  struct Target {
    void* member;
    void (*assign)(void* member, const Value& value);
  };

  /// A member that equals its entry in `omitted`, if it has one, is not written.
  Layout(std::string_view names, List omitted);

  /// With the key "type" too, unless `type` is empty.
  [[nodiscard]] Value gather(std::initializer_list<Source> members, std::string_view type) const;
  void scatter(const Value& map, std::initializer_list<Target> members) const;

 private:
  std::vector<std::string_view> names_;
  List omitted_;
  /// Their places, in the order of a map's keys. The place after the last stands for "type".
  std::vector<std::size_t> sorted_;
};

template <Struct T>
List omitted_from() {
  if constexpr (requires { T::kTerse; }) {
    return T{}.with_fields([](const auto&... members) { return List{to_value(members)...}; });
  } else {
    return {};
  }
}

/// It is never destroyed, so that threads can use it while the program exits.
template <Struct T>
const Layout& layout_of() {
  static const Layout& layout = *new Layout(T::kFieldNames, omitted_from<T>());
  return layout;
}

template <class T>
Value member_to_value(const void* member) {
  return to_value(*static_cast<const T*>(member));
}

template <class T>
void assign_member(void* member, const Value& value) {
  *static_cast<T*>(member) = from_value<T>(value);
}

template <Struct T>
Value to_map(const T& item, std::string_view type = {}) {
  return item.with_fields([type]<class... Members>(const Members&... members) {
    return layout_of<T>().gather({{std::addressof(members), member_to_value<Members>}...}, type);
  });
}

template <class... Ts>
std::variant<Ts...> read_variant(const Value& value, std::type_identity<std::variant<Ts...>>) {
  using Variant = std::variant<Ts...>;
  static constexpr std::array<std::string_view, sizeof...(Ts)> kTypes{Ts::kType...};
  static constexpr std::array<Variant (*)(const Value&), sizeof...(Ts)> kReaders{
      [](const Value& map) -> Variant { return from_value<Ts>(map); }...};
  const Value* type = value.find("type");
  return kReaders[index_of(kTypes, type != nullptr ? *type : Value(""))](value);
}

}  // namespace detail

template <class T>
Value to_value(const T& item) {
  if constexpr (detail::Struct<T>) {
    return detail::to_map(item);
  } else if constexpr (detail::NamedEnum<T>) {
    return name_of(item);
  } else if constexpr (std::is_enum_v<T> || (std::integral<T> && !std::same_as<T, bool>)) {
    return static_cast<std::int64_t>(item);
  } else if constexpr (std::same_as<T, Duration>) {
    return item.count();
  } else if constexpr (std::same_as<T, std::string>) {
    return to_utf8(item);
  } else if constexpr (detail::kIs<T, std::optional>) {
    return item ? to_value(*item) : Value();
  } else if constexpr (detail::kIs<T, std::vector>) {
    List list;
    list.reserve(item.size());
    for (const auto& element : item) list.push_back(to_value(element));
    return list;
  } else if constexpr (detail::kIs<T, std::map>) {
    Map map;
    for (const auto& [key, element] : item) map.emplace_back(key, to_value(element));
    return map;
  } else if constexpr (detail::kIs<T, std::variant>) {
    const auto tagged = []<class Alternative>(const Alternative& alternative) {
      return detail::to_map(alternative, Alternative::kType);
    };
    return std::visit(tagged, item);
  } else if constexpr (requires { item.to_value(); }) {
    return item.to_value();
  } else {
    return Value(item);
  }
}

template <class T>
T from_value(const Value& value) {
  if constexpr (std::same_as<T, Value>) {
    return value;
  } else if constexpr (detail::Struct<T>) {
    T item{};
    item.with_fields([&value]<class... Members>(Members&... members) {
      detail::layout_of<T>().scatter(
          value, {{std::addressof(members), detail::assign_member<Members>}...});
    });
    return item;
  } else if constexpr (detail::NamedEnum<T>) {
    return static_cast<T>(detail::index_of(names(T{}), value));
  } else if constexpr (std::is_enum_v<T> || std::same_as<T, Duration>) {
    return T(value.as<std::int64_t>());
  } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    const auto number = value.as<std::int64_t>();
    if (!std::in_range<T>(number)) detail::throw_out_of_range(number);
    return static_cast<T>(number);
  } else if constexpr (std::floating_point<T>) {
    const auto* whole = value.get_if<std::int64_t>();
    return whole != nullptr ? static_cast<T>(*whole) : static_cast<T>(value.as<double>());
  } else if constexpr (detail::kIs<T, std::optional>) {
    return value.is_nil() ? T() : T(from_value<typename T::value_type>(value));
  } else if constexpr (detail::kIs<T, std::vector>) {
    T items;
    items.reserve(value.as<List>().size());
    for (const Value& element : value.as<List>()) {
      items.push_back(from_value<typename T::value_type>(element));
    }
    return items;
  } else if constexpr (detail::kIs<T, std::map>) {
    T items;
    for (const auto& [key, element] : value.as<Map>()) {
      items.emplace(key, from_value<typename T::mapped_type>(element));
    }
    return items;
  } else if constexpr (detail::kIs<T, std::variant>) {
    return detail::read_variant(value, std::type_identity<T>());
  } else if constexpr (requires { T::from_value(value); }) {
    return T::from_value(value);
  } else {
    return value.as<T>();
  }
}

}  // namespace skep::wire
