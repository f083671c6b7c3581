// What the server does with each request.

#include <fmt/core.h>

#include <algorithm>

#include "space/server.hpp"
#include "wire/limits.hpp"
#include "wire/match.hpp"

namespace skep::space {
namespace {

/// `damaged` is no code of the protocol's.
wire::Failure failure_of(const wire::Error& error) {
  return {error.code() == wire::Code::damaged ? wire::Code::failed : error.code(), error.what()};
}

/// A batch that is refused for one of these may be sent again, so its blobs stay pinned.
bool may_be_mended(wire::Code code) {
  return code == wire::Code::full || code == wire::Code::lapsed || code == wire::Code::missing_blob;
}

wire::BlobData filler(const wire::Echo& echo) {
  if (echo.size < 0 || echo.size > wire::limits::kChunkBytes)
    throw wire::BadInput("an echo is at most a chunk");
  return {{std::string(static_cast<std::size_t>(echo.size), '\0')}};
}

}  // namespace

template <class Reply>
wire::Done<Reply> Server::answer_later(Connection& from, Ticket ticket) {
  from.busy.insert(ticket.request);
  return lifetime_.bind([this, ticket](wire::Expected<Reply> outcome) {
    const auto connection = connections_.find(ticket.session);
    if (connection != connections_.end()) connection->second.busy.erase(ticket.request);
    reply(ticket, outcome ? wire::ReplyBody(std::move(*outcome)) : failure_of(outcome.error()));
  });
}

void Server::receive(wire::Listener& listener, const wire::Listener::Peer& peer,
                     const wire::PublicKey& key, std::string_view frame) {
  if (store_failing_) return;  // The client will ask again. Replies must not pile up meanwhile.
  catch_up();
  wire::RequestId id{};
  try {
    wire::Request request = wire::decode_request(frame, id);
    if (const auto* hello = std::get_if<wire::Hello>(&request.body)) {
      greet({&listener, peer, key, parts_.gate->pass(engine_.table(), key)}, *hello);
    } else if (Connection* from = find(listener, peer)) {
      dispatch(*from, std::move(request));
    } else {
      send(listener, peer, {.body = wire::Detached{}});
    }
  } catch (const wire::Error& error) {
    send(listener, peer, {id, failure_of(error)});
  }
  collect_answers();
  flush_soon();
}

void Server::greet(Connection connection, const wire::Hello& hello) {
  if (connection.pass.admission != wire::Admission::admitted) {
    throw wire::Error(wire::Code::refused, connection.pass.text);
  }
  if (hello.oldest_protocol > wire::kProtocol || hello.protocol < wire::kOldestProtocol) {
    throw wire::Error(
        wire::Code::refused,
        fmt::format("this device runs Skep {} (protocols {} to {}) and the server runs Skep {} "
                    "(protocols {} to {}); upgrade the older one",
                    wire::printable(hello.release), hello.oldest_protocol, hello.protocol,
                    wire::release(), wire::kOldestProtocol, wire::kProtocol));
  }
  // A repeated hello keeps the session that the first one opened.
  const Connection* known = find(*connection.listener, connection.peer);
  const wire::SessionId session = sessions_.resume_or_open(
      known != nullptr ? known->session : hello.session, connection.key, now_,
      [this](wire::SessionId id) { return connections_.contains(id); });
  const wire::Welcome welcome{.protocol = std::min(hello.protocol, wire::kProtocol),
                              .release = std::string(wire::release()),
                              .session = session,
                              .server = parts_.id,
                              .device = connection.pass.text,
                              .guest = connection.pass.guest,
                              .address = connection.listener->sender_address(),
                              .pilot = connection.pass.pilot};
  connection.outdated = hello.protocol < wire::kProtocol;
  detach(session);
  connection.session = session;
  connection.heard = now_;
  peers_[{connection.listener, connection.peer}] = session;
  connections_.emplace(session, std::move(connection));
  reply({session}, welcome);
}

void Server::dispatch(Connection& from, wire::Request request) {
  const Ticket ticket{from.session, request.id};
  from.heard = now_;
  sessions_.acknowledge(from.session, request.acks, now_);

  if (const auto* ping = std::get_if<wire::Ping>(&request.body)) {
    return reply({from.session}, pong(from, *ping));
  }
  if (std::holds_alternative<wire::Bye>(request.body)) {
    detach(ticket.session);
    return sessions_.close(ticket.session);
  }
  if (request.id <= wire::RequestId::none) throw wire::BadInput("a request's id is at least 1");
  if (from.pass.invited != std::holds_alternative<wire::Pair>(request.body)) {
    throw wire::Error(wire::Code::refused, "an invitation can only pair, and only it can");
  }
  if (sessions_.acknowledged(ticket)) {
    throw wire::Error(wire::Code::stale, "this request was answered and acknowledged before");
  }
  if (replay(ticket)) return;
  require_room_for(ticket);
  if (from.outdated && parts_.gate->takes_part(request.body)) {
    const std::string why = fmt::format(
        "the server runs Skep {}, and this device an older one; upgrade all devices together",
        wire::release());
    reply({ticket.session}, wire::Failure{wire::Code::refused, why});
    return detach(ticket.session);
  }
  if (from.pass.guest || from.pass.pilot)
    parts_.gate->permit(from.pass, from.key, request.body, engine_, blobs_);
  const BlobService::Sender sender{from.key, from.pass.guest};

  std::visit(
      wire::Match{
          [&](wire::Batch& batch) { reply(ticket, write(ticket, std::move(batch))); },
          [&](wire::Read& read) { engine_.read(ticket, from.pass.text, std::move(read)); },
          [&](wire::Claim& claim) { engine_.claim(ticket, from.pass.text, std::move(claim)); },
          [&](wire::Await& await) { engine_.await(ticket, from.pass.text, std::move(await)); },
          [&](wire::Count& count) { reply(ticket, engine_.count(count)); },
          [&](wire::Renew& renew) { reply(ticket, engine_.renew(renew)); },
          [&](wire::Pair& pair) { reply(ticket, parts_.gate->pair(engine_, from.key, pair)); },
          [&](wire::BlobOffer& start) { offer(from, ticket, start.upload); },
          [&](wire::BlobWrite& chunk) {
            reader_.note_upload(chunk.upload.blob.hash);
            reply(ticket, blobs_.write(sender, chunk, now_));
          },
          [&](wire::BlobSeal& whole) {
            const auto done = answer_later<wire::BlobState>(from, ticket);
            try {
              blobs_.seal(sender, whole.upload, now_, done);
            } catch (const wire::Error& refusal) {
              done(refusal);
            }
          },
          [&](wire::BlobRead& range) { read(from, ticket, range); },
          [&](wire::BlobCensus& census) { reply(ticket, blobs_.census(census)); },
          [&](wire::Echo& echo) { reply(ticket, filler(echo)); },
          [](auto& /*handled above*/) {},
      },
      request.body);
}

void Server::require_room_for(Ticket ticket) {
  const auto has_room = [&] {
    return sessions_.outcome_count(ticket.session) + engine_.waiting_count(ticket.session) <
           wire::limits::kOpenRequests;
  };
  if (has_room()) return;
  for (const Ticket waiting : engine_.waiting(ticket.session)) {
    if (waiting == ticket) return;  // A repeat adds nothing.
    if (sessions_.acknowledged(waiting)) engine_.abandon(waiting);
  }
  if (has_room()) return;
  throw wire::BadInput(fmt::format("over {} requests wait or have not been acknowledged",
                                   wire::limits::kOpenRequests));
}

bool Server::replay(Ticket ticket) {
  const wire::ReplyBody* outcome = sessions_.outcome(ticket);
  if (outcome == nullptr) return false;
  const auto* granted = std::get_if<wire::Granted>(outcome);
  if (granted == nullptr) {
    reply(ticket, *outcome);
    return true;
  }
  // A claim that lapsed unseen had no effect, so the request may simply run again.
  const std::optional<wire::Granted> live = engine_.granted(granted->claim);
  if (live) reply(ticket, *live);
  return live.has_value();
}

std::string Server::lack_of_room(const wire::Batch& batch) {
  bool adds = false;
  bool ordinary = false;
  for (const wire::Change& change : batch.changes) {
    const auto* put = std::get_if<wire::Put>(&change);
    adds = adds || put != nullptr;
    ordinary = ordinary || (put != nullptr && !put->fleeting && !batch.urgent);
  }
  if (ordinary && parts_.store != nullptr && !parts_.store->has_room())
    return "the server's disk is full";
  // A quarter more is kept for presences and cancels, without which nobody could see or mend this.
  const std::size_t held = engine_.table().memory();
  if (!adds || (ordinary ? held : held - held / 5) <= parts_.memory) return {};
  return fmt::format("the server's tuples fill the {} of memory that they may have",
                     wire::format_size(static_cast<std::int64_t>(parts_.memory)));
}

wire::ReplyBody Server::write(Ticket ticket, wire::Batch batch) {
  const std::vector<wire::PinId> pins = std::move(batch.unpin);
  const std::uint64_t rows_before = journal_.writes();
  wire::ReplyBody outcome;
  try {
    if (const std::string lack = lack_of_room(batch); !lack.empty()) {
      // A writer waits out a full disk, holding its pins. It must not wait for a job that is gone.
      engine_.check(batch);
      throw wire::Error(wire::Code::full, lack);
    }
    for (const wire::Change& change : batch.changes) {
      const auto* put = std::get_if<wire::Put>(&change);
      if (put == nullptr) continue;
      for (const wire::BlobRef& blob : blobs_in(put->tuple)) {
        if (blob.server == parts_.id) blobs_.require_for_tuple(blob);
      }
    }
    outcome = engine_.apply(std::move(batch));
  } catch (const wire::Error& error) {
    outcome = failure_of(error);
  }
  const auto* failure = std::get_if<wire::Failure>(&outcome);
  const bool comes_again = failure != nullptr && may_be_mended(failure->code);
  for (const wire::PinId pin : pins) comes_again ? blobs_.renew(pin, now_) : blobs_.unpin(pin);
  sessions_.record(ticket, outcome, journal_.writes() != rows_before);
  return outcome;
}

void Server::offer(Connection& from, Ticket ticket, const wire::Upload& upload) {
  const BlobService::Sender sender{from.key, from.pass.guest};
  reader_.note_upload(upload.blob.hash);
  if (!parts_.blobs->find(upload.blob.hash))
    return reply(ticket, blobs_.offer(sender, upload, now_));
  // If the copy that is here is damaged, this upload is the chance to mend it.
  blobs_.pin(sender, upload, now_);
  reader_.examine(upload.blob.hash, [=, this, done = answer_later<wire::BlobState>(from, ticket)] {
    done(wire::attempt([&] { return blobs_.offer(sender, upload, now_); }));
  });
}

void Server::read(Connection& from, Ticket ticket, const wire::BlobRead& request) {
  if (std::optional<wire::BlobData> data = reader_.read(request))
    return reply(ticket, std::move(*data));
  if (!from.busy.contains(ticket.request))
    reader_.read_slowly(request, answer_later<wire::BlobData>(from, ticket));
}

wire::Pong Server::pong(const Connection& from, const wire::Ping& ping) {
  wire::Pong pong{.serial = ping.serial, .busy = {from.busy.begin(), from.busy.end()}};
  for (const Ticket ticket : engine_.waiting(from.session)) {
    if (sessions_.acknowledged(ticket)) {
      engine_.abandon(ticket);  // The client has stopped listening for it.
    } else {
      pong.busy.push_back(ticket.request);
    }
  }
  return pong;
}

}  // namespace skep::space
