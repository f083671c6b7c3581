#include "space/sessions.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::space {
namespace {

struct SessionRow {
  std::string key;
  wire::Duration heard{};
  wire::RangeSet acknowledged;
  /// Each is an encoded reply.
  std::vector<wire::Bytes> outcomes;
  SKEP_FIELDS(key, heard, acknowledged, outcomes)
};

}  // namespace

void Sessions::load(std::int64_t id, const Row& row) {
  const auto saved = wire::from_value<SessionRow>(wire::decode(row.body));
  Session& session = sessions_[wire::SessionId{id}];
  session = {wire::PublicKey::from_hex(saved.key), wire::Instant(saved.heard), saved.acknowledged};
  by_key_[session.key].insert(wire::SessionId{id});
  for (const wire::Bytes& outcome : saved.outcomes) {
    wire::Reply reply = wire::decode_reply(outcome.data);
    session.outcomes.emplace(reply.id, std::move(reply.body));
  }
}

wire::SessionId Sessions::resume_or_open(wire::SessionId wanted, const wire::PublicKey& key,
                                         wire::Instant now,
                                         const std::function<bool(wire::SessionId)>& connected) {
  const auto found = sessions_.find(wanted);
  if (found != sessions_.end() && found->second.key == key) return wanted;
  if (const std::set<wire::SessionId>& own = by_key_[key];
      own.size() >= wire::limits::kDeviceSessions) {
    const wire::SessionId idlest = std::ranges::min(own, {}, [&](wire::SessionId id) {
      return std::pair(connected(id), sessions_.at(id).heard);
    });
    if (connected(idlest))
      throw wire::Error(
          wire::Code::full,
          fmt::format("this device has {} connections, which is the limit", own.size()));
    close(idlest);
  }
  const wire::SessionId id{journal_.next_id()};
  by_key_[key].insert(id);
  sessions_[id] = {.key = key, .heard = now};
  changed_.insert(id);
  return id;
}

void Sessions::close(wire::SessionId session) {
  const wire::PublicKey key = sessions_.extract(session).mapped().key;
  by_key_[key].erase(session);
  if (by_key_[key].empty()) by_key_.erase(key);
  changed_.erase(session);
  journal_.erase(static_cast<std::int64_t>(session));
}

void Sessions::expire(wire::Instant now) {
  std::vector<wire::SessionId> silent;
  for (const auto& [id, session] : sessions_) {
    if (now - session.heard > kLifetime) silent.push_back(id);
  }
  for (const wire::SessionId id : silent) close(id);
}

void Sessions::acknowledge(wire::SessionId id, const wire::RangeSet& requests, wire::Instant now) {
  Session& session = sessions_.at(id);
  // Store a sign of life daily, or a restart would take an idle session for a silent one.
  const auto day = [](wire::Instant time) {
    return time.time_since_epoch() / std::chrono::days(1);
  };
  if (day(session.heard) != day(now)) changed_.insert(id);
  session.heard = now;
  if (requests.empty()) return;
  if (session.acknowledged.runs() + requests.runs() > 4 * wire::limits::kOpenRequests) {
    throw wire::BadInput("too many gaps among the acknowledged requests");
  }
  session.acknowledged.insert(requests);
  for (const auto& [first, end] : requests) {
    session.outcomes.erase(session.outcomes.lower_bound(wire::RequestId{first}),
                           session.outcomes.lower_bound(wire::RequestId{end}));
  }
}

bool Sessions::acknowledged(Ticket ticket) const {
  return sessions_.at(ticket.session)
      .acknowledged.contains(static_cast<std::int64_t>(ticket.request));
}

const wire::ReplyBody* Sessions::outcome(Ticket ticket) const {
  const auto& outcomes = sessions_.at(ticket.session).outcomes;
  const auto found = outcomes.find(ticket.request);
  return found == outcomes.end() ? nullptr : &found->second;
}

std::size_t Sessions::outcome_count(wire::SessionId session) const {
  return sessions_.at(session).outcomes.size();
}

void Sessions::record(Ticket ticket, wire::ReplyBody outcome, bool durable) {
  sessions_.at(ticket.session).outcomes[ticket.request] = std::move(outcome);
  if (durable) changed_.insert(ticket.session);
}

void Sessions::save() {
  for (const wire::SessionId id : std::exchange(changed_, {})) {
    if (!journal_.durable()) continue;
    const Session& session = sessions_.at(id);
    SessionRow row{session.key.hex(), session.heard.time_since_epoch(), session.acknowledged};
    for (const auto& [request, body] : session.outcomes) {
      row.outcomes.push_back({wire::encode_reply({request, body})});
    }
    journal_.write(static_cast<std::int64_t>(id), RowKind::session, wire::to_value(row));
  }
}

}  // namespace skep::space
