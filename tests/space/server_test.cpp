// The server as a client meets it, message by message.
#include <doctest/doctest.h>

#include <limits>

#include "space/server.hpp"
#include "tests/space/conversation.hpp"
#include "wire/file.hpp"
#include "wire/limits.hpp"
#include "wire/manual_loop.hpp"
#include "wire/memory_link.hpp"

namespace skep::test {
namespace {

TEST_CASE_FIXTURE(Conversation, "a retry has no second effect, across a restart too") {
  const wire::TupleId version = ask(out({1})).version;
  ask(out({2}));
  const wire::ClaimId claim = ask(wire::Claim{{"s"}}).claim;
  for (int round = 0; round < 2; ++round) {
    CHECK(std::get<wire::Applied>(send(1, out({1})).value()).version == version);
    CHECK(std::get<wire::Granted>(send(3, wire::Claim{{"s"}}).value()).claim == claim);
    CHECK(count() == 1);
    crash_and_restart();
  }
}

TEST_CASE_FIXTURE(Conversation, "a retry of an acknowledged request is refused, not rerun") {
  ask(out({1}));
  acks.insert(1);
  ask(out({2}));
  acks = {};
  crash_and_restart();
  CHECK(std::get<wire::Failure>(send(1, out({1})).value()).code == wire::Code::stale);
  CHECK(count() == 2);
}

TEST_CASE_FIXTURE(Conversation, "no reply leaves before its commit") {
  send(++last_id, wire::Read{"s"});
  memory.broken = true;
  CHECK_FALSE(send(++last_id, out({1})));
  loop.run_for(5s);
  CHECK(replies.empty());
  SUBCASE("so a crash loses nothing that anyone has seen") {
    crash_and_restart();
    CHECK(count() == 0);
  }
  SUBCASE("and the replies go once the disk works") {
    memory.broken = false;
    loop.run_for(2s);
    CHECK(replies.size() == 2);
  }
}

TEST_CASE_FIXTURE(Conversation, "a taker that vanishes while it waits swallows nothing") {
  send(++last_id, wire::Claim{{"s"}});
  link.reset();
  server->apply(out({1}));
  session = {};
  connect();
  CHECK(count() == 1);
}

TEST_CASE_FIXTURE(Conversation, "a time to live counts only the time that the server runs") {
  ask(wire::Batch{.changes = {wire::Put{.space = "s", .tuple = {1}, .ttl = 30s}}});
  loop.run_for(20s);
  server.reset();
  loop.run_for(1h);
  start(memory);
  loop.run_for(9s);
  CHECK(count() == 1);
  loop.run_for(1s);
  CHECK(count() == 0);
}

TEST_CASE_FIXTURE(Conversation, "a hello with no protocol in common is refused, naming both") {
  const wire::Hello hello{wire::kProtocol + 2, wire::kProtocol + 1, "9.8.7"};
  const std::string message = std::get<wire::Failure>(send(0, hello).value()).message;
  CHECK(message.find("9.8.7") != std::string::npos);
  CHECK(message.find(wire::release()) != std::string::npos);
  const auto welcome = send(0, wire::Hello{wire::kProtocol + 2, wire::kProtocol});
  CHECK(std::get<wire::Welcome>(welcome.value()).protocol == wire::kProtocol);
}

TEST_CASE_FIXTURE(Conversation, "a malformed frame is refused, and the session goes on") {
  link->send("\x93\x01");
  loop.run_for(0s);
  CHECK(std::get<wire::Failure>(replies.back().body).code == wire::Code::bad_input);
  CHECK(count() == 0);
}

TEST_CASE_FIXTURE(Conversation, "a session may leave only so many replies unacknowledged") {
  for (std::size_t i = 0; i < wire::limits::kOpenRequests; ++i) ask(wire::Batch{});
  CHECK(refusal(wire::Batch{}) == wire::Code::bad_input);
  acks.insert(1);
  CHECK_NOTHROW(ask(wire::Batch{}));
}

TEST_CASE_FIXTURE(Conversation, "a session may have only so many requests waiting") {
  for (std::size_t i = 0; i < wire::limits::kOpenRequests; ++i) {
    REQUIRE_FALSE(send(++last_id, wire::Read{"s"}));
  }
  CHECK(refusal(wire::Read{"s"}) == wire::Code::bad_input);
  CHECK(
      std::holds_alternative<wire::Page>(send(1, wire::Read{.space = "s", .timeout = 0s}).value()));
  CHECK_FALSE(send(++last_id, wire::Read{"s"}));
  acks.insert(2);
  CHECK_FALSE(send(++last_id, wire::Read{"s"}));
}

TEST_CASE_FIXTURE(Conversation, "a full disk refuses writes, but not claims, removals or cancels") {
  ask(out({1}));
  memory.room = false;
  wire::Batch batch = out({2});
  CHECK(refusal(batch) == wire::Code::full);
  const wire::ClaimId claim = ask(wire::Claim{{"s"}}).claim;
  ask(wire::Batch{.changes = {wire::Complete{claim}}});
  batch.urgent = true;
  ask(batch);
  CHECK(count() == 1);
}

TEST_CASE_FIXTURE(Conversation, "a blob stays while it is pinned or a tuple refers to it") {
  const wire::Upload blob = upload("honey");
  wire::Batch batch = out({wire::List{blob.blob}}, "k");
  batch.unpin = {blob.pin};
  ask(batch);
  crash_and_restart();
  loop.run_for(3h);
  connect();
  CHECK(ask(wire::BlobRead{blob.blob, 1, 3}).data.bytes() == "one");

  ask(wire::BlobOffer{blob});
  ask(wire::Batch{.changes = {wire::Remove{"s", "k"}}});
  CHECK(blobs->list().size() == 1);
  ask(wire::Batch{.unpin = {blob.pin}});
  CHECK(blobs->list().empty());
  CHECK(refusal(out({blob.blob})) == wire::Code::missing_blob);
}

TEST_CASE_FIXTURE(Conversation, "an upload that no tuple comes to refer to goes after its lease") {
  upload("honey");
  SUBCASE("with its pin") {}
  SUBCASE("with its pin lost in a restart") { crash_and_restart(); }
  loop.run_for(59min);
  CHECK(blobs->list().size() == 1);
  loop.run_for(2min);
  CHECK(blobs->list().empty());
}

TEST_CASE_FIXTURE(Conversation, "a writer keeps its uploads for as long as it waits for room") {
  const wire::Upload blob = upload("honey");
  wire::Batch batch = out({blob.blob});
  batch.unpin = {blob.pin};
  memory.room = false;
  for (int i = 0; i < 4; ++i) {
    CHECK(refusal(batch) == wire::Code::full);
    loop.run_for(40min);
    connect();
  }
  memory.room = true;
  ask(batch);
  CHECK(ask(wire::BlobRead{blob.blob, 0, 5}).data.bytes() == "honey");
}

TEST_CASE_FIXTURE(Conversation, "an upload has no holes, no long chunks, and must match its hash") {
  const std::string chunk(wire::limits::kChunkBytes, 'x');
  const wire::Upload wrong{{wire::sha256("other"), wire::limits::kChunkBytes + 1}};
  CHECK(refusal(wire::BlobWrite{wrong, 0, {chunk + "x"}}) == wire::Code::bad_input);
  CHECK(refusal(wire::BlobWrite{wrong, 2, {chunk}}) == wire::Code::bad_input);
  CHECK(ask(wire::BlobWrite{wrong, 1, {chunk}}).have == 0);
  ask(wire::BlobWrite{wrong, 0, {"x"}});
  CHECK(ask(wire::BlobWrite{wrong, 1, {chunk}}).have == wrong.blob.size);
  CHECK(ask(wire::BlobSeal{wrong}).have == 0);
  CHECK(blobs->list().empty());
}

TEST_CASE_FIXTURE(Conversation,
                  "a device may have only so many requests waiting, in all its sessions") {
  std::vector<std::unique_ptr<wire::Link>> earlier;
  const auto new_session = [&] {
    earlier.push_back(std::move(link));
    session = {};
    connect();
  };
  SUBCASE("by their number") {
    for (std::size_t i = 0; i < wire::limits::kDeviceWaiters; ++i) {
      if (i % wire::limits::kOpenRequests == 0) new_session();
      REQUIRE_FALSE(send(++last_id, wire::Read{"s"}));
    }
  }
  SUBCASE("by their size") {
    const wire::Read large{"s",
                           {wire::Bytes{std::string(wire::limits::kDeviceWaiterBytes / 16, 'x')}}};
    for (int i = 0; i < 16; ++i) REQUIRE_FALSE(send(++last_id, large));
  }
  new_session();
  CHECK(refusal(wire::Read{"s"}) == wire::Code::full);
  CHECK(count() == 0);
  earlier.back()->send(wire::encode_request({}, {}, wire::Bye{}));
  CHECK_FALSE(send(++last_id, wire::Read{"s"}));
}

TEST_CASE_FIXTURE(
    Conversation,
    "a device may have only so many sessions, and a new one displaces one that has gone") {
  const wire::SessionId first = session;
  std::vector<std::unique_ptr<wire::Link>> earlier;
  while (earlier.size() + 1 < wire::limits::kDeviceSessions) {
    earlier.push_back(std::move(link));
    session = {};
    connect();
  }
  earlier.push_back(std::move(link));
  dial();
  CHECK(std::get<wire::Failure>(send(0, wire::Hello{}).value()).code == wire::Code::full);
  loop.run_for(1min);
  const std::size_t rows = memory.size();
  session = {};
  connect();
  CHECK(memory.size() == rows);
  session = first;
  connect();
  CHECK(session != first);
}

TEST_CASE_FIXTURE(
    Conversation,
    "a server whose tuples fill its memory refuses writes, but not cancels or removals") {
  memory_limit = 1 << 20;
  crash_and_restart();
  wire::Batch batch = out({wire::Bytes{std::string(110 << 10, 'x')}});
  for (int i = 0; i < 10; ++i) ask(batch);
  CHECK(refusal(batch) == wire::Code::full);
  batch.urgent = true;
  for (int i = 0; i < 2; ++i) ask(batch);
  CHECK(refusal(batch) == wire::Code::full);
  ask(wire::Batch{.changes = {wire::Erase{"s"}}});
  CHECK_NOTHROW(ask(out({1})));
}

TEST_CASE_FIXTURE(Conversation, "a tuple may hold only so many values") {
  wire::List values(wire::limits::kTupleValues - 1);
  CHECK_NOTHROW(ask(out({wire::Value(values)})));
  values.emplace_back();
  CHECK(refusal(out({wire::Value(values)})) == wire::Code::bad_input);
}

}  // namespace
}  // namespace skep::test
