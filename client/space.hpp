#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "wire/template.hpp"
#include "wire/time.hpp"

namespace skep::wire {
struct Batch;
struct Claim;
}  // namespace skep::wire

namespace skep::client {

class Connection;

/// How long to wait for a match. Zero does not wait.
using Timeout = std::optional<wire::Duration>;
inline constexpr Timeout kForever;

/// A tuple held under a lease, which the library renews in the background. If the holder vanishes,
/// or is destroyed without completing it, the tuple returns to its old place.
class Claim {
 public:
  Claim(Claim&& other) noexcept;
  Claim& operator=(Claim&& other) noexcept;
  ~Claim();

  [[nodiscard]] const wire::Tuple& tuple() const;

  /// Removes the tuple and, in the same atomic step, writes `results` to its space.
  /// False, with no effect, if the lease had lapsed: the tuple may be another's by now.
  bool complete(const std::vector<wire::Tuple>& results = {});
  /// The same, with any changes at all.
  bool complete_with(wire::Batch batch);
  /// Returns the tuple now.
  void release();
  /// The same, after failing at it: it is not claimed again for a time that grows with each
  /// failure. A claim that an exception destroys does this too.
  void fail();

 private:
  friend class Space;
  struct Held;
  explicit Claim(std::unique_ptr<Held> held);

  std::unique_ptr<Held> held_;
};

/// One named tuple space. Calls block, survive lost links and server restarts, take effect exactly
/// once, and throw `wire::Error`. Any number of threads may use it. The oldest match always wins.
class Space {
 public:
  /// Returns once the tuple is safe on the server's disk.
  void out(wire::Tuple tuple, std::optional<wire::Duration> ttl = {}) const;
  /// The same for many, in order, and much faster. A failure may leave the first of them written.
  void out_all(std::vector<wire::Tuple> tuples, std::optional<wire::Duration> ttl = {}) const;

  /// Copies a match. Nothing if none came in time.
  [[nodiscard]] std::optional<wire::Tuple> rd(const wire::Template& pattern,
                                              Timeout timeout = kForever) const;
  /// Takes a match, which no other taker gets. Nothing if none came in time.
  [[nodiscard]] std::optional<wire::Tuple> in(const wire::Template& pattern,
                                              Timeout timeout = kForever) const;

  /// The same for up to `most` matches, in one step. `inspect` sees them before they are taken, and
  /// again if that has to start over. If it throws, they all stay.
  [[nodiscard]] std::vector<wire::Tuple> in_up_to(
      std::int64_t most, const wire::Template& pattern, Timeout timeout = kForever,
      const std::function<void(const std::vector<wire::Tuple>&)>& inspect = {}) const;

  /// Takes a match for now. `lease` is how soon it returns if this process vanishes.
  [[nodiscard]] std::optional<Claim> claim(const wire::Template& pattern,
                                           Timeout timeout = kForever,
                                           wire::Duration lease = std::chrono::seconds(10)) const;

  /// Claimed tuples are neither counted nor listed. The empty template matches everything.
  [[nodiscard]] std::int64_t count(const wire::Template& pattern) const;

  /// Return false to stop.
  using Visitor = std::function<bool(const wire::Tuple&)>;
  /// Visits the matches, oldest first, a page at a time.
  void list(const wire::Template& pattern, const Visitor& visit) const;
  /// The same, and then each new match as it is written, even one that is taken at once.
  /// While the link is down, matches may come and go unseen. `gap` is told when some may have.
  void watch(const wire::Template& pattern, const Visitor& visit, Timeout timeout = kForever,
             const std::function<void()>& gap = {}) const;

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend class Client;
  Space(std::shared_ptr<Connection> connection, std::string name)
      : connection_(std::move(connection)), name_(std::move(name)) {}

  [[nodiscard]] std::optional<Claim> take(wire::Claim request) const;

  std::shared_ptr<Connection> connection_;
  std::string name_;
};

}  // namespace skep::client
