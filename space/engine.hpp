#pragma once

#include "space/claims.hpp"
#include "space/waiters.hpp"

namespace skep::space {

/// Linda's operations on one server's spaces.
///
/// It has no socket, clock or file. Requests and the time go in; answers come out, and rows go to
/// the journal. No answer may be sent before the journal's rows are committed.
///
/// A request that is refused throws `wire::Error` and changes nothing.
class Engine {
 public:
  struct Answer {
    Ticket ticket;
    wire::ReplyBody body;
  };

  explicit Engine(Journal& journal, IsCold is_cold = nullptr)
      : journal_(journal), table_(journal, is_cold), claims_(table_, journal) {}

  /// Takes the stored spaces, tuples and claims, by rising id.
  void load(std::int64_t id, const Row& row);
  /// Call once, after loading.
  void start(wire::Instant now);

  /// Moves the running time on: leases lapse, tuples expire and waits end.
  void advance(wire::Instant now);
  /// When `advance` next has something to do.
  [[nodiscard]] std::optional<wire::Instant> next_deadline() const;

  /// All or nothing. A new tuple serves every waiting reader, then the longest-waiting taker.
  wire::Applied apply(wire::Batch batch);
  /// Throws what `apply` would.
  void check(const wire::Batch& batch);
  wire::Number count(const wire::Count& request);
  wire::Renewed renew(const wire::Renew& request);
  void renew_all() { claims_.renew_all(now_); }

  /// These are answered through `take_answers`, now or later. Repeating one that still waits only
  /// sets its timeout anew, which is also how a client stops waiting.
  void read(Ticket ticket, const std::string& device, wire::Read request);
  void claim(Ticket ticket, const std::string& device, wire::Claim request);
  void await(Ticket ticket, const std::string& device, wire::Await request);

  /// The answer that granted a claim, with the tuples that it still holds, unless it has ended.
  std::optional<wire::Granted> granted(wire::ClaimId claim);
  [[nodiscard]] const Claims::Lease* lease(wire::ClaimId claim) const {
    return claims_.find(claim);
  }
  /// False only if another device holds the claim: one that has ended is nobody's.
  [[nodiscard]] bool may_use(wire::ClaimId claim, const std::string& device) const {
    const Claims::Lease* held = lease(claim);
    return held == nullptr || held->device == device;
  }

  std::vector<Stored*> held_by(const std::string& device) { return claims_.held_by(device); }

  [[nodiscard]] std::vector<Ticket> waiting(wire::SessionId session) const {
    return waiters_.in_session(session);
  }
  [[nodiscard]] std::size_t waiting_count(wire::SessionId session) const {
    return waiters_.count(session);
  }
  /// Drops a waiting request without an answer.
  void abandon(Ticket ticket) { waiters_.remove(ticket); }

  /// One write may wake any number of requests. Those of a device whose answers here have grown
  /// past a connection's backlog are dropped, so that it asks again.
  std::vector<Answer> take_answers() {
    answered_bytes_.clear();
    return std::exchange(answers_, {});
  }
  [[nodiscard]] wire::Instant now() const { return now_; }
  Table& table() { return table_; }

 private:
  struct Shun {
    std::vector<std::string> devices;
    wire::Instant until;
    std::string favoured;
    /// It shuns every claim but a fleeting one, whoever makes it.
    bool resting = false;
  };

  // Batches, in engine_batch.cpp.
  void check(const wire::Guard& guard);
  void check(const std::vector<wire::Change>& changes);
  wire::TupleId put(wire::Put put);
  void change(const wire::Remove& remove);
  void change(const wire::Erase& match);
  void change(const wire::Complete& complete);
  void change(const wire::Release& release);
  void change(const wire::MakeSpace& make);
  void change(const wire::DropSpace& drop);
  void erase(Stored& tuple);

  Space& require_space(const std::string& name);
  [[nodiscard]] std::optional<wire::Instant> deadline_after(wire::Timeout timeout) const;
  [[nodiscard]] wire::Entry entry_of(const Stored& tuple) const;
  void set_shun(wire::TupleId id, std::optional<Shun> shun);
  [[nodiscard]] bool shuns(const Stored& tuple, const Waiter& taker) const;

  void submit(Waiter waiter, wire::Timeout timeout);
  /// Answers the request if it can be, or must be because its time is up. True if that ends it.
  bool serve(Waiter& waiter);
  bool serve(const Waiter& waiter, wire::Read& request, bool due);
  bool serve(const Waiter& waiter, const wire::Claim& request, bool due);
  bool serve(const Waiter& waiter, const wire::Await& request, bool due);
  void wake(Ticket ticket);
  /// Serves those who wait for the tuples and spaces that have just changed.
  void settle();

  Journal& journal_;
  Table table_;
  Claims claims_;
  Waiters waiters_;
  wire::Instant now_;
  std::unordered_map<wire::TupleId, Shun> shuns_;
  std::set<std::pair<wire::Instant, wire::TupleId>> shun_ends_;
  std::vector<wire::TupleId> arrivals_;
  std::set<std::string> changed_spaces_;
  std::vector<Answer> answers_;
  std::map<std::string, std::size_t> answered_bytes_;
};

}  // namespace skep::space
