#pragma once

#include <functional>
#include <set>

#include "wire/messages.hpp"

namespace skep::space {

/// Names one request.
struct Ticket {
  wire::SessionId session{};
  wire::RequestId request{};
  auto operator<=>(const Ticket&) const = default;
};

struct Waiter {
  Ticket ticket;
  std::string device;
  std::variant<wire::Read, wire::Claim, wire::Await> request;
  std::optional<wire::Instant> deadline;
};

/// The requests that wait, filed so that a new tuple meets only those that might want it.
class Waiters {
 public:
  /// Throws `Code::full` if its device has as many as it may.
  void add(Waiter waiter);
  void remove(Ticket ticket);
  Waiter* find(Ticket ticket);
  void set_deadline(Waiter& waiter, std::optional<wire::Instant> deadline);

  /// The reads whose templates match, longest waiting first.
  std::vector<Ticket> readers_of(const std::string& space, const wire::Tuple& tuple);
  /// The longest-waiting claim whose template matches and that `eligible` accepts, or null.
  Waiter* taker_of(const std::string& space, const wire::Tuple& tuple,
                   const std::function<bool(const Waiter&)>& eligible);
  std::vector<Ticket> awaiting(const std::string& space);

  std::vector<Ticket> in_space(const std::string& space);
  [[nodiscard]] std::vector<Ticket> in_session(wire::SessionId session) const;
  [[nodiscard]] std::size_t count(wire::SessionId session) const;
  [[nodiscard]] std::optional<std::pair<wire::Instant, Ticket>> next_deadline() const;

 private:
  /// The request's alternative, its template's prefix, and its place in line.
  using Slot = std::tuple<std::size_t, std::uint64_t, std::int64_t>;
  using Line = std::map<Slot, Waiter*>;
  struct Filed {
    Waiter waiter;
    Slot slot;
    std::size_t bytes = 0;
  };

  struct Load {
    std::size_t waiters = 0;
    std::size_t bytes = 0;
  };

  /// Visits the waiters filed under one prefix, longest waiting first, until `visit` is false.
  void scan(const std::string& space, std::size_t alternative, std::uint64_t prefix,
            const std::function<bool(std::int64_t place, Waiter&)>& visit);

  std::map<Ticket, Filed> waiters_;
  std::map<wire::SessionId, std::size_t> counts_;
  std::map<std::string, Load> devices_;
  std::map<std::string, Line> lines_;
  std::set<std::pair<wire::Instant, Ticket>> deadlines_;
  std::int64_t next_place_ = 0;
};

}  // namespace skep::space
