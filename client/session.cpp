// Requests and their replies. session_link.cpp keeps the link up.

#include "client/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::client {
namespace {

/// Half of what a server allows, which leaves room for acks that are still on their way.
constexpr std::size_t kWindow = wire::limits::kOpenRequests / 2;
constexpr std::size_t kWindowBytes = wire::limits::kConnectionBacklog / 2;
constexpr wire::Duration kFullDiskPause = std::chrono::seconds(1);

/// Null for a request that never waits.
wire::Timeout* timeout_of(wire::RequestBody& body) {
  if (auto* read = std::get_if<wire::Read>(&body)) return &read->timeout;
  if (auto* claim = std::get_if<wire::Claim>(&body)) return &claim->timeout;
  if (auto* await = std::get_if<wire::Await>(&body)) return &await->timeout;
  return nullptr;
}

}  // namespace

wire::Error Session::error_in(const wire::ReplyBody& body) {
  const auto* failure = std::get_if<wire::Failure>(&body);
  return failure != nullptr ? wire::Error(failure->code, failure->message)
                            : wire::Error(wire::Code::failed, "the server's reply makes no sense");
}

wire::RequestId Session::submit(wire::RequestBody body, Receiver receiver) {
  const wire::RequestId id{++last_id_};
  Open& request = open_[id] = {std::move(body), std::move(receiver)};
  if (const wire::Timeout* timeout = timeout_of(request.body); timeout != nullptr && *timeout) {
    request.deadline = loop_.now() + std::min(**timeout, wire::limits::kLongest);
  }
  if (ended_) {
    loop_.post(lifetime_.bind([this, id] {
      deliver({id, wire::Failure{ended_->code(), ended_->what()}});
    }));
  }
  send_backlog();
  return id;
}

Handle Session::guard(wire::RequestId id) {
  return wire::on_drop(lifetime_.bind([this, id] {
    const auto request = open_.find(id);
    if (request == open_.end()) return;
    if (!std::holds_alternative<wire::Claim>(request->second.body)) {
      settle(id);
      return send_backlog();
    }
    // A claim may be granted at this very moment, so see it through and give it back.
    request->second.receiver = [this](wire::ReplyBody&& body) {
      const auto* granted = std::get_if<wire::Granted>(&body);
      if (granted != nullptr && !granted->entries.empty()) {
        commit({.changes = {wire::Release{granted->claim}}});
      }
    };
    hurry(id);
  }));
}

void Session::commit(wire::Batch batch, wire::Done<wire::Applied> done) {
  const auto kept = std::make_shared<wire::Batch>(batch);
  call(std::move(batch),
       [this, kept, done = std::move(done)](wire::Expected<wire::Applied> outcome) {
         if (!outcome.failed_with(wire::Code::full))
           return done ? done(std::move(outcome)) : void();
         const std::int64_t slot = loop_.random();
         waiting_for_room_[slot] = wait_for_room(outcome.error(), [=, this] {
           waiting_for_room_.erase(slot);
           commit(std::move(*kept), done);
         });
       });
}

Handle Session::wait_for_room(const wire::Error& refusal, wire::Loop::Action again) {
  if (options_.no_room) options_.no_room(refusal);
  const auto pause = std::make_shared<wire::Timer>(loop_);
  pause->start(kFullDiskPause, std::move(again));
  return pause;
}

void Session::hurry(wire::RequestId id) {
  const auto request = open_.find(id);
  if (request == open_.end()) return;
  const auto before = std::exchange(request->second.deadline, wire::Instant());
  if (attached_ && id <= last_sent_ && before != wire::Instant()) send(id, request->second);
}

void Session::send(wire::RequestId id, Open& request) {
  if (request.deadline) {
    *timeout_of(request.body) = std::max(*request.deadline - loop_.now(), wire::Duration::zero());
  }
  std::string frame = wire::encode_request(id, newly_settled_, request.body);
  if (frame.size() > wire::limits::kMessageBytes) {
    // The server would hang up on it, every time.
    const wire::Failure failure{
        wire::Code::bad_input,
        fmt::format("a request of {} is over the limit of {}", wire::format_size(std::ssize(frame)),
                    wire::format_size(wire::limits::kMessageBytes))};
    return loop_.post(lifetime_.bind([this, id, failure] { deliver({id, failure}); }));
  }
  if (request.bytes == 0 && timeout_of(request.body) == nullptr) {
    const auto* chunk = std::get_if<wire::BlobRead>(&request.body);
    request.bytes = frame.size() + (chunk != nullptr ? static_cast<std::size_t>(chunk->size) : 0);
    bytes_in_flight_ += request.bytes;
  }
  newly_settled_ = {};
  request.sent_after = pings_;
  link_->send(std::move(frame));
}

void Session::send_backlog() {
  if (!attached_) return;
  for (auto next = open_.upper_bound(last_sent_);
       next != open_.end() && in_flight_ < kWindow && bytes_in_flight_ < kWindowBytes; ++next) {
    last_sent_ = next->first;
    ++in_flight_;
    send(next->first, next->second);
  }
}

Session::Receiver Session::settle(wire::RequestId id) {
  const auto request = open_.extract(id);
  if (id <= last_sent_) --in_flight_;
  bytes_in_flight_ -= request.mapped().bytes;
  settled_.insert(static_cast<std::int64_t>(id));
  newly_settled_.insert(static_cast<std::int64_t>(id));
  return std::move(request.mapped().receiver);
}

void Session::resend_lost(const wire::Pong& pong) {
  // Replies come in order, so a request from before the ping has been answered, or is being worked
  // on, or it or its reply was lost.
  std::vector<wire::RequestId> busy = pong.busy;
  std::ranges::sort(busy);
  for (auto& [id, request] : open_) {
    if (id > last_sent_) break;
    const bool overdue = request.deadline && *request.deadline <= loop_.now();
    if (request.sent_after < pong.serial && (overdue || !std::ranges::binary_search(busy, id))) {
      send(id, request);
    }
  }
}

void Session::deliver(wire::Reply reply) {
  const auto request = open_.find(reply.id);
  if (request == open_.end()) return;  // A repeated reply.
  // Too many of this device's requests wait. The next pong has this one sent again.
  const auto* failure = std::get_if<wire::Failure>(&reply.body);
  if (failure != nullptr && failure->code == wire::Code::full &&
      timeout_of(request->second.body) != nullptr)
    return;
  auto* read = std::get_if<wire::Read>(&request->second.body);
  auto* page = std::get_if<wire::Page>(&reply.body);
  if (read != nullptr && page != nullptr) {
    if (page->after < read->after) return;
    // A page went missing. Ending the request here has its owner ask again from the last one seen.
    if (page->after > read->after) *page = {.cursor = read->after, .more = true};
    read->after = page->cursor;
    if (page->following) {
      const Receiver receiver = request->second.receiver;
      return receiver(std::move(reply.body));
    }
  }
  const Receiver receiver = settle(reply.id);
  send_backlog();
  receiver(std::move(reply.body));
}

}  // namespace skep::client
