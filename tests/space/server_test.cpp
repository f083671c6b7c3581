// The server as a client meets it, message by message, and its database.
#include <doctest/doctest.h>
#include <sqlite3.h>

#include <limits>

#include "space/server.hpp"
#include "wire/file.hpp"
#include "wire/limits.hpp"
#include "wire/manual_loop.hpp"
#include "wire/memory_link.hpp"

namespace skep::test {
namespace {

using namespace std::chrono_literals;

class OpenGate final : public space::Gate {
 public:
  [[nodiscard]] std::string space() const override { return "members"; }
  space::Pass pass(space::Table& /*table*/, const wire::PublicKey& /*key*/) override {
    return {wire::Admission::admitted, "anyone"};
  }
  wire::Paired pair(space::Engine& /*engine*/, const wire::PublicKey& /*invitation*/,
                    const wire::Pair& /*request*/) override {
    return {};
  }
};

/// A server with the space "s", and one client that speaks the protocol by hand.
struct Conversation {
  Conversation() { start(memory); }

  void start(space::Store& store) {
    server = std::make_unique<space::Server>(
        loop, space::Server::Parts{wire::ServerId{1}, &store, blobs.get(), &gate});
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
  void connect() {
    link = network.dialer({})("server", {.message =
                                             [this](std::string_view frame) {
                                               replies.push_back(wire::decode_reply(frame));
                                             },
                                         .down = [](std::string_view /*why*/) {}});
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
  std::unique_ptr<space::Server> server;
  std::unique_ptr<wire::Link> link;
  std::vector<wire::Reply> replies;
  wire::SessionId session{};
  wire::RangeSet acks;
  std::int64_t last_id = 0;
};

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
  CHECK(ask(wire::BlobRead{blob.blob, 1, 3}).data.data == "one");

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

TEST_CASE_FIXTURE(Conversation, "awkward numbers survive the wire and a restart from SQLite") {
  using Integer = std::numeric_limits<std::int64_t>;
  const wire::Tuple tuple{
      2.0, 2, -0.0, std::numeric_limits<double>::quiet_NaN(), Integer::min(), Integer::max()};
  const wire::TempFolder folder;
  for (const bool first : {true, false}) {
    server.reset();
    const auto store = space::open_sqlite_store(folder / "db");
    start(*store);
    if (first) ask(out(tuple));
    const wire::Page page = ask(wire::Read{"s", {tuple.begin(), tuple.end()}, {}, {}, 1, 0s});
    server.reset();
    REQUIRE(page.entries.size() == 1);
    CHECK(page.entries.front().tuple == tuple);
  }
}

void run_sql(const std::string& path, const char* sql) {
  sqlite3* database = nullptr;
  REQUIRE(sqlite3_open(path.c_str(), &database) == SQLITE_OK);
  CHECK(sqlite3_exec(database, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(database);
}

TEST_CASE("a newer, foreign, damaged or locked database is refused and left untouched") {
  const wire::TempFolder folder;
  const std::string path = folder / "db";
  std::unique_ptr<space::Store> holder;
  const char* words = "";
  SUBCASE("newer") {
    space::open_sqlite_store(path);
    run_sql(path, "PRAGMA user_version = 1000");
    words = "upgrade Skep";
  }
  SUBCASE("foreign") {
    run_sql(path, "CREATE TABLE recipes (name)");
    words = "not a Skep database";
  }
  SUBCASE("damaged") {
    space::open_sqlite_store(path);
    wire::File::open_or_create(path).write_at(100, std::string(500, '\xff'));
    words = "malformed";
  }
  SUBCASE("locked") {
    holder = space::open_sqlite_store(path);
    words = "another server";
  }
  const std::string before = wire::File::open(path).read_to_end();
  CHECK_THROWS_WITH(space::open_sqlite_store(path), doctest::Contains(words));
  CHECK((wire::File::open(path).read_to_end() == before));
}

}  // namespace
}  // namespace skep::test
