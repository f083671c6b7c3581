#pragma once

#include <set>
#include <unordered_map>

#include "space/journal.hpp"
#include "space/waiters.hpp"
#include "wire/keys.hpp"

namespace skep::space {

/// What makes a retry safe: for each client process, the outcomes that it has not yet
/// acknowledged, and the ids of those that it has. They are stored with the effects themselves.
class Sessions {
 public:
  /// A silent session is forgotten after this much running time.
  static constexpr wire::Duration kLifetime = std::chrono::days(7);

  explicit Sessions(Journal& journal) : journal_(journal) {}

  void load(std::int64_t id, const Row& row);

  /// `wanted`, if that is a session of this key. Otherwise a new one, for which a session that is
  /// not `connected` may have to go. Throws `Code::full` if none can.
  wire::SessionId resume_or_open(wire::SessionId wanted, const wire::PublicKey& key,
                                 wire::Instant now,
                                 const std::function<bool(wire::SessionId)>& connected);
  void close(wire::SessionId session);
  /// Forgets the sessions that have been silent for `kLifetime`.
  void expire(wire::Instant now);

  void acknowledge(wire::SessionId id, const wire::RangeSet& requests, wire::Instant now);
  /// The client has its reply, so this can only be a stray copy.
  [[nodiscard]] bool acknowledged(Ticket ticket) const;
  [[nodiscard]] const wire::ReplyBody* outcome(Ticket ticket) const;
  [[nodiscard]] std::size_t outcome_count(wire::SessionId session) const;
  /// An outcome that is not `durable` causes no commit of its own.
  void record(Ticket ticket, wire::ReplyBody outcome, bool durable);

  /// Writes each changed session to the journal, once however many requests it made.
  void save();

 private:
  struct Session {
    wire::PublicKey key;
    wire::Instant heard;
    wire::RangeSet acknowledged;
    std::map<wire::RequestId, wire::ReplyBody> outcomes;
  };

  Journal& journal_;
  std::unordered_map<wire::SessionId, Session> sessions_;
  std::map<wire::PublicKey, std::set<wire::SessionId>> by_key_;
  std::set<wire::SessionId> changed_;
};

}  // namespace skep::space
