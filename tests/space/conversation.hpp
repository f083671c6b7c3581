#pragma once

#include <doctest/doctest.h>

#include "space/server.hpp"
#include "tests/space/open_gate.hpp"
#include "wire/manual_loop.hpp"
#include "wire/memory_link.hpp"

namespace skep::test {

using namespace std::chrono_literals;

/// A server with the space "s", and one client that speaks the protocol by hand.
struct Conversation {
  Conversation() { start(memory); }

  void start(space::Store& store) {
    server = std::make_unique<space::Server>(
        loop, space::Server::Parts{wire::ServerId{1}, &store, blobs.get(), &gate, memory_limit});
    server->apply({.changes = {wire::MakeSpace{"s"}}});
    server->listen(network.listen("server"));
    connect();
  }
  void crash_and_restart() {
    memory.broken = true;
    server.reset();
    memory.broken = false;
    start(memory);
  }
  void dial() {
    link = network.dialer({})("server", {.message =
                                             [this](std::string_view frame) {
                                               replies.push_back(wire::decode_reply(frame));
                                             },
                                         .down = [](std::string_view /*why*/) {}});
  }

  void connect() {
    dial();
    session = std::get<wire::Welcome>(send(0, wire::Hello{.session = session}).value()).session;
  }

  /// The last reply that comes at once, if any does.
  std::optional<wire::ReplyBody> send(std::int64_t id, const wire::RequestBody& body) {
    replies.clear();
    link->send(wire::encode_request(wire::RequestId{id}, acks, body));
    loop.run_for(0s);
    return replies.empty() ? std::nullopt : std::optional(replies.back().body);
  }
  template <class Request>
  typename Request::Reply ask(const Request& request) {
    return std::get<typename Request::Reply>(send(++last_id, request).value());
  }
  wire::Code refusal(const wire::RequestBody& body) {
    return std::get<wire::Failure>(send(++last_id, body).value()).code;
  }
  static wire::Batch out(wire::Tuple tuple, const std::string& key = {}) {
    return {.changes = {wire::Put{"s", std::move(tuple), key}}};
  }
  std::int64_t count() { return ask(wire::Count{"s"}).value; }

  wire::Upload upload(const std::string& data) {
    const wire::Upload upload{{wire::sha256(data), std::ssize(data), wire::ServerId{1}},
                              wire::PinId{5}};
    ask(wire::BlobWrite{upload, 0, {data}});
    REQUIRE(ask(wire::BlobSeal{upload}).sealed);
    return upload;
  }

  wire::ManualLoop loop;
  wire::MemoryNetwork network{loop};
  space::MemoryStore memory;
  std::unique_ptr<space::BlobStore> blobs = space::make_blob_table();
  OpenGate gate;
  std::size_t memory_limit = SIZE_MAX;
  std::unique_ptr<space::Server> server;
  std::unique_ptr<wire::Link> link;
  std::vector<wire::Reply> replies;
  wire::SessionId session{};
  wire::RangeSet acks;
  std::int64_t last_id = 0;
};

}  // namespace skep::test
