#pragma once

// Linda's operations, with types. A template's field is either a value, or `any<T>`:
//
//   space.out("temp", "kitchen", 21.5);
//   const auto [room, degrees] = space.in("temp", any<std::string>, any<double>);
//
// A match gives what stood for the `any`s: the value if there is one, else a std::tuple of them.
// Matching is strict, so 1 is not 1.0, and the oldest match wins.

#include <functional>
#include <memory>
#include <skep/value.hpp>

#include "wire/template.hpp"

namespace skep {

template <class T>
struct Any {};

/// Matches any field of type `T`. `any<>` matches every field, and gives a `Value`. A struct
/// matches every map, and a vector every list, so tell such tuples apart by another field.
template <class T = Value>
inline constexpr Any<T> any{};

namespace client {
class Claim;
class Space;
}  // namespace client

namespace detail {

template <class Field>
wire::Pattern pattern_of(const Field& field) {
  return value_of(field);
}

template <class T>
wire::Pattern pattern_of(const Any<T>& /*field*/) {
  if constexpr (std::same_as<T, Value> || wire::detail::kIs<T, std::optional>) {
    return wire::Any{};
  } else {
    return wire::to_value(T{}).type();
  }
}

template <class Field>
std::tuple<> bind(std::type_identity<Field> /*field*/, const Value& /*value*/) {
  return {};
}

template <class T>
std::tuple<T> bind(std::type_identity<Any<T>> /*field*/, const Value& value) {
  return std::tuple<T>(wire::from_value<T>(value));
}

template <class... Fields>
auto match_in(const wire::Tuple& tuple) {
  auto all = [&]<std::size_t... kPlace>(std::index_sequence<kPlace...>) {
    return std::tuple_cat(detail::bind(std::type_identity<Fields>(), tuple[kPlace])...);
  }(std::index_sequence_for<Fields...>());
  if constexpr (std::tuple_size_v<decltype(all)> == 1) {
    return std::get<0>(std::move(all));
  } else {
    return all;
  }
}

/// A claim without its type.
class Lease {
 public:
  explicit Lease(std::shared_ptr<client::Claim> claim) : claim_(std::move(claim)) {}
  Lease(Lease&&) = default;
  Lease& operator=(Lease&&) = default;

  [[nodiscard]] const wire::Tuple& tuple() const;
  bool complete(const std::vector<wire::Tuple>& results);
  void release();
  void fail();

 private:
  std::shared_ptr<client::Claim> claim_;
};

}  // namespace detail

/// What a template with these fields gives.
template <class... Fields>
using Match = decltype(detail::match_in<Fields...>({}));

/// A tuple that is out of sight for as long as this lasts. It returns to its place if this is
/// destroyed uncompleted, or if the process dies. The library renews the lease in the background.
/// If an exception destroys it, the tuple rests as after `fail`.
template <class T>
class Claim {
 public:
  const T& operator*() const { return match_; }
  const T* operator->() const { return &match_; }

  /// Removes the tuple and, given any fields, writes that tuple in the same atomic step. False,
  /// with no effect, if the claim has ended: a process that was cut off for ten seconds loses its
  /// claims.
  template <class... Fields>
  bool complete(const Fields&... result) {
    std::vector<wire::Tuple> results;
    if constexpr (sizeof...(result) > 0)
      results.push_back(wire::Tuple{detail::value_of(result)...});
    return lease_.complete(results);
  }

  /// Returns the tuple now.
  void release() { lease_.release(); }
  /// Returns it after failing at it. So that others are served meanwhile, it is not claimed again
  /// for a second, and for twice as long after each further failure.
  void fail() { lease_.fail(); }

 private:
  friend class Space;
  Claim(detail::Lease lease, T match) : lease_(std::move(lease)), match_(std::move(match)) {}

  detail::Lease lease_;
  T match_;
};

/// One named tuple space. Calls block, survive lost links and server restarts, and take effect
/// exactly once. Any number of threads may use it. A match that does not fit its `any<T>`, such as
/// 300 for a `std::uint8_t`, throws `BadInput` and stays in the space.
class Space {
 public:
  /// Returns once the tuple is safe on the server's disk.
  template <class... Fields>
  void out(const Fields&... fields) const {
    write({wire::Tuple{detail::value_of(fields)...}}, std::nullopt);
  }
  /// The same, for a tuple that goes after `lifetime`.
  template <class... Fields>
  void out_for(Duration lifetime, const Fields&... fields) const {
    write({wire::Tuple{detail::value_of(fields)...}}, lifetime);
  }

  /// The same for many, in order, and far faster than one by one. A failure may leave the first of
  /// them written.
  template <class... Fields>
  void out_all(const std::vector<std::tuple<Fields...>>& tuples) const {
    const auto convert = [](const Fields&... fields) {
      return wire::Tuple{detail::value_of(fields)...};
    };
    std::vector<wire::Tuple> all;
    all.reserve(tuples.size());
    for (const auto& tuple : tuples) all.push_back(std::apply(convert, tuple));
    write(std::move(all), std::nullopt);
  }

  /// Copies a match, waiting for one if need be.
  template <class... Fields>
  Match<Fields...> rd(const Fields&... fields) const {
    return try_rd(kForever, fields...).value();
  }
  /// Takes a match, which no other taker gets.
  template <class... Fields>
  Match<Fields...> in(const Fields&... fields) const {
    return try_in(kForever, fields...).value();
  }
  /// Waits for a match too, and then takes up to `most` in one step, or as many as a reply holds.
  template <class... Fields>
  std::vector<Match<Fields...>> in_up_to(std::size_t most, const Fields&... fields) const {
    return take_matches(most, kForever, fields...);
  }

  /// Takes a match for now.
  template <class... Fields>
  [[nodiscard]] Claim<Match<Fields...>> claim(const Fields&... fields) const {
    return try_claim(kForever, fields...).value();
  }

  /// These three give nothing if no match comes within `wait`, which may be zero.
  template <class... Fields>
  [[nodiscard]] std::optional<Match<Fields...>> try_rd(Duration wait,
                                                       const Fields&... fields) const {
    const std::optional<wire::Tuple> tuple = read({detail::pattern_of(fields)...}, wait);
    if (!tuple) return std::nullopt;
    return detail::match_in<Fields...>(*tuple);
  }
  template <class... Fields>
  [[nodiscard]] std::optional<Match<Fields...>> try_in(Duration wait,
                                                       const Fields&... fields) const {
    std::vector<Match<Fields...>> taken = take_matches(1, wait, fields...);
    if (taken.empty()) return std::nullopt;
    return std::move(taken.front());
  }

  template <class... Fields>
  [[nodiscard]] std::optional<Claim<Match<Fields...>>> try_claim(Duration wait,
                                                                 const Fields&... fields) const {
    std::optional<detail::Lease> lease = hold({detail::pattern_of(fields)...}, wait);
    if (!lease) return std::nullopt;
    auto match = detail::match_in<Fields...>(lease->tuple());
    return Claim<Match<Fields...>>(std::move(*lease), std::move(match));
  }

  /// Claimed tuples are neither counted nor listed.
  template <class... Fields>
  [[nodiscard]] std::int64_t count(const Fields&... fields) const {
    return count_matches({detail::pattern_of(fields)...});
  }
  /// Copies every match, oldest first.
  template <class... Fields>
  [[nodiscard]] std::vector<Match<Fields...>> list(const Fields&... fields) const {
    std::vector<Match<Fields...>> matches;
    visit({detail::pattern_of(fields)...}, false, [&](const wire::Tuple& tuple) {
      matches.push_back(detail::match_in<Fields...>(tuple));
      return true;
    });
    return matches;
  }
  /// Gives `visitor` every `Match`, and then each new one as it is written, until it returns false.
  /// While the link is down, matches may be written and taken unseen. If some may have been, it
  /// calls the visitor's `gap()`, if it has one, and otherwise says so on standard error.
  template <class Visitor, class... Fields>
  void watch(Visitor visitor, const Fields&... fields) const {
    std::function<void()> gap;
    if constexpr (requires { visitor.gap(); }) gap = [&] { visitor.gap(); };
    visit(
        {detail::pattern_of(fields)...}, true,
        [&](const wire::Tuple& tuple) -> bool {
          return visitor(detail::match_in<Fields...>(tuple));
        },
        gap);
  }

 private:
  friend class Client;
  static constexpr Duration kForever = Duration::max();

  explicit Space(std::shared_ptr<const client::Space> space) : space_(std::move(space)) {}

  template <class... Fields>
  std::vector<Match<Fields...>> take_matches(std::size_t most, Duration wait,
                                             const Fields&... fields) const {
    std::vector<Match<Fields...>> matches;
    const auto convert = [&](const std::vector<wire::Tuple>& tuples) {
      matches.clear();
      for (const wire::Tuple& tuple : tuples) matches.push_back(detail::match_in<Fields...>(tuple));
    };
    if (!take(most, {detail::pattern_of(fields)...}, wait, convert)) matches.clear();
    return matches;
  }

  void write(std::vector<wire::Tuple> tuples, std::optional<Duration> lifetime) const;
  [[nodiscard]] std::optional<wire::Tuple> read(const wire::Template& pattern, Duration wait) const;
  bool take(std::size_t most, const wire::Template& pattern, Duration wait,
            const std::function<void(const std::vector<wire::Tuple>&)>& inspect) const;
  [[nodiscard]] std::optional<detail::Lease> hold(const wire::Template& pattern,
                                                  Duration wait) const;
  [[nodiscard]] std::int64_t count_matches(const wire::Template& pattern) const;
  void visit(const wire::Template& pattern, bool follow,
             const std::function<bool(const wire::Tuple&)>& visitor,
             const std::function<void()>& gap = {}) const;

  std::shared_ptr<const client::Space> space_;
};

}  // namespace skep
