#include "space/server.hpp"

#include <fmt/core.h>

#include "wire/log.hpp"

namespace skep::space {
namespace {

using namespace std::chrono_literals;

/// The server wakes at least this often, so a longer gap means that it was not running: suspended,
/// stopped or stuck on its disk. Clients could not renew then, so such time does not count.
constexpr wire::Duration kLongestStep = 1s;
/// A client pings more often than this.
constexpr wire::Duration kSilence = 40s;
constexpr wire::Duration kHousekeeping = 10s;
/// The most running time that a power cut can make the server forget. A crash takes a step at most.
constexpr wire::Duration kClockCommit = 60s;

}  // namespace

template <class Body>
void Server::tell_caches(const std::string& key, const Body& body, bool holds) {
  if (engine_.table().find_space(kBlobNewsSpace) == nullptr) return;
  const wire::Put put{.space = kBlobNewsSpace,
                      .tuple = {Body::kType, key, wire::to_value(body)},
                      .key = key,
                      .fleeting = true};
  engine_.apply({.changes = {holds ? wire::Change(put) : wire::Remove{kBlobNewsSpace, key}}});
  collect_answers();
}

Server::Server(wire::Loop& loop, const Parts& parts)
    : loop_(loop),
      parts_(parts),
      journal_(parts.store != nullptr && parts.store->is_durable(), parts.store),
      engine_(journal_, parts.is_cold),
      sessions_(journal_),
      blobs_(loop, *parts.blobs, engine_.table()),
      reader_(loop, *parts.blobs, engine_.table(),
              [this](const Wanted& blob, bool wanted) { tell_caches(blob.hash, blob, wanted); }),
      alarm_(loop) {
  if (parts_.store != nullptr) {
    parts_.store->load([this](std::int64_t id, const Row& row) {
      try {
        if (row.kind == RowKind::meta) now_ = journal_.resume(row);
        if (row.kind == RowKind::session) sessions_.load(id, row);
        engine_.load(id, row);
      } catch (const wire::BadInput& cause) {
        throw wire::Error(wire::Code::failed,
                          fmt::format("row {} of the database is damaged: {}", id, cause.what()));
      }
    });
    now_ = std::max(now_, parts_.store->noted_time());
  }
  engine_.start(now_);
  // The new range of ids must be on disk before a client sees one of them.
  if (parts_.store != nullptr) journal_.commit(*parts_.store, now_);
  last_commit_ = next_housekeeping_ = now_;
  loop_time_ = loop_.now();
  set_alarm();
}

Server::~Server() { commit(); }

void Server::listen(std::unique_ptr<wire::Listener> listener) {
  wire::Listener& added = *listeners_.emplace_back(std::move(listener));
  added.start({
      .admit =
          [this](const wire::PublicKey& key) {
            catch_up();
            return parts_.gate->pass(engine_.table(), key).admission;
          },
      .message = [this, &added](const wire::Listener::Peer& peer, const wire::PublicKey& key,
                                std::string_view frame) { receive(added, peer, key, frame); },
      // It then sends again what is unanswered, in order.
      .overrun =
          [this, &added](const wire::Listener::Peer& peer) {
            if (const Connection* flooding = find(added, peer)) detach(flooding->session);
            if (!store_failing_) send(added, peer, {.body = wire::Detached{}});
          },
  });
}

void Server::apply(wire::Batch batch) {
  catch_up();
  engine_.apply(std::move(batch));
  collect_answers();
  flush();
}

void Server::catch_up() {
  const wire::Instant before = std::exchange(loop_time_, loop_.now());
  if (loop_time_ - before > 2 * kLongestStep) {
    engine_.renew_all();  // As after a restart, the holders need time to come back.
  } else {
    now_ += loop_time_ - before;
  }
  engine_.advance(now_);
  collect_answers();
}

void Server::collect_answers() {
  for (Engine::Answer& answer : engine_.take_answers()) {
    const auto* granted = std::get_if<wire::Granted>(&answer.body);
    if (granted != nullptr && granted->claim != wire::ClaimId::none) {
      // Only the claim is remembered. A retry gets its tuples from the engine.
      const Claims::Lease* lease = engine_.lease(granted->claim);
      sessions_.record(answer.ticket, wire::Granted{.claim = granted->claim},
                       lease != nullptr && !lease->fleeting);
    }
    reply(answer.ticket, std::move(answer.body));
  }
  review_passes();
}

void Server::reply(Ticket ticket, wire::ReplyBody body) {
  const auto to = connections_.find(ticket.session);
  if (to == connections_.end()) return;
  const auto* granted = std::get_if<wire::Granted>(&body);
  const wire::ClaimId claim = granted != nullptr ? granted->claim : wire::ClaimId::none;
  send(*to->second.listener, to->second.peer, {ticket.request, std::move(body)});
  outbox_.back().claim = claim;
  outbox_.back().session = ticket.session;
}

void Server::send(wire::Listener& listener, const wire::Listener::Peer& peer,
                  const wire::Reply& reply) {
  outbox_.push_back({&listener, peer, wire::encode_reply(reply)});
  flush_soon();
}

Server::Connection* Server::find(wire::Listener& listener, const wire::Listener::Peer& peer) {
  const auto found = peers_.find({&listener, peer});
  return found == peers_.end() ? nullptr : &connections_.at(found->second);
}

void Server::detach(wire::SessionId session) {
  const auto gone = connections_.extract(session);
  if (!gone) return;
  peers_.erase({gone.mapped().listener, gone.mapped().peer});
  for (const Ticket ticket : engine_.waiting(session)) engine_.abandon(ticket);
}

void Server::review_passes() {
  const Space* members = engine_.table().find_space(parts_.gate->space());
  if (members == nullptr || std::exchange(gate_revision_, members->revision) == members->revision) {
    return;
  }
  for (auto next = connections_.begin(); next != connections_.end();) {
    Connection& connection = (next++)->second;
    connection.pass = parts_.gate->pass(engine_.table(), connection.key);
    if (connection.pass.admission == wire::Admission::admitted) continue;
    const wire::SessionId session = connection.session;
    reply({session}, wire::Failure{wire::Code::refused, connection.pass.text});
    detach(session);
  }
}

void Server::flush_soon() {
  if (std::exchange(flush_posted_, true)) return;
  loop_.post(lifetime_.bind([this] {
    flush_posted_ = false;
    if (!store_failing_) flush();
  }));
}

void Server::flush() {
  sessions_.save();
  if ((journal_.empty() && now_ - last_commit_ < kClockCommit) || commit()) {
    blobs_.collect();
    for (Outgoing& message : std::exchange(outbox_, {})) {
      if (message.listener->send(message.peer, std::move(message.frame))) continue;
      if (const Connection* lost = find(*message.listener, message.peer)) detach(lost->session);
      if (message.claim == wire::ClaimId::none) continue;
      // Unless its session has come back meanwhile, and may have been told of the claim again.
      if (connections_.contains(message.session)) continue;
      engine_.apply({.changes = {wire::Release{message.claim}}});
      collect_answers();
      flush_soon();
    }
  }
  set_alarm();
}

bool Server::commit() {
  if (parts_.store == nullptr) return true;
  try {
    sessions_.save();
    blobs_.sync();
    journal_.commit(*parts_.store, now_);
    last_commit_ = now_;
    if (std::exchange(store_failing_, false)) wire::log_info("the database can be written again");
  } catch (const wire::Error& error) {
    if (!std::exchange(store_failing_, true)) {
      wire::log_warning(fmt::format("{}; replies wait until it can be written", error.what()));
    }
  }
  return !store_failing_;
}

void Server::tick() {
  catch_up();
  if (now_ >= next_housekeeping_) {
    next_housekeeping_ = now_ + kHousekeeping;
    for (auto next = connections_.begin(); next != connections_.end();) {
      const Connection& connection = (next++)->second;
      if (now_ - connection.heard > kSilence) detach(connection.session);
    }
    sessions_.expire(now_);
    blobs_.sweep(now_);
  }
  if (blobs_.has_removed()) tell_caches("removed", Removed{});
  flush();
  if (parts_.store == nullptr || store_failing_ || now_ < next_upkeep_) return;
  next_upkeep_ = now_ + kLongestStep / 2;
  parts_.store->note_time(now_);
  // It is tried again after the next commit.
  wire::attempt([this] { return parts_.store->shrink(), wire::Ok{}; });
}

void Server::set_alarm() {
  wire::Instant due = now_ + kLongestStep;
  if (!store_failing_) due = std::min(due, engine_.next_deadline().value_or(due));
  // Traffic only ever brings the alarm forward, so it cannot put off housekeeping.
  const wire::Instant rings = loop_time_ + (due - now_);
  if (alarm_.running() && alarm_rings_ <= rings) return;
  alarm_rings_ = rings;
  alarm_.start(rings - loop_.now(), [this] { tick(); });
}

}  // namespace skep::space
