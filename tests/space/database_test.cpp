// A server on a real SQLite file.

#include <malloc.h>
#include <sqlite3.h>

#include <filesystem>

#include "tests/space/conversation.hpp"

namespace skep::test {
namespace {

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
  SUBCASE("with one bit changed in a row, and a log that is not yet folded in") {
    const auto store = space::open_sqlite_store(folder / "live");
    store->commit({{1, space::Row{space::RowKind::tuple, std::string(5 << 20, 'h')}}});
    store->commit({{2, space::Row{space::RowKind::tuple, "later"}}});
    for (const char* ending : {"", "-wal"})
      std::filesystem::copy(folder / "live" + ending, path + ending);
    wire::File::open_or_create(path).write_at((2 << 20) + 100, "i");
    words = "does not match its checksum";
  }
  SUBCASE("cut short") {
    space::open_sqlite_store(path)->commit(
        {{1, space::Row{space::RowKind::tuple, std::string(50'000, 'h')}}});
    std::filesystem::resize_file(path, 20'480);
    words = "damaged";
  }
  SUBCASE("emptied") {
    wire::File::create(path);
    words = "it is empty";
  }
  SUBCASE("locked") {
    holder = space::open_sqlite_store(path);
    words = "another server";
  }
  const std::string before = wire::File::open(path).read_to_end();
  CHECK_THROWS_WITH(
      space::open_sqlite_store(path, space::Expect::data)->load([](auto&&... /*row*/) {}),
      doctest::Contains(words));
  CHECK((wire::File::open(path).read_to_end() == before));
}

TEST_CASE_FIXTURE(Conversation,
                  "database, log and memory level off while one old tuple is claimed and released "
                  "100,000 times") {
  // In memory, where a sync costs nothing.
  const wire::TempFolder folder("/dev/shm");
  server.reset();
  const auto store = space::open_sqlite_store(folder / "db");
  const auto stop = wire::on_drop([&] { server.reset(); });
  start(*store);
  ask(out({"old"}));
  const auto cycle = [&](int times) {
    for (int i = 0; i < times; ++i) {
      ask(wire::Batch{.changes = {wire::Release{ask(wire::Claim{{"s"}}).claim}}});
      acks.insert(1, last_id + 1);
    }
    return std::array<std::uintmax_t, 3>{std::filesystem::file_size(folder / "db"),
                                         std::filesystem::file_size(folder / "db-wal"),
                                         mallinfo2().uordblks};
  };
  const auto early = cycle(10'000);
  const auto late = cycle(90'000);
  // One byte for each cycle would be more than this.
  for (std::size_t i = 0; i < early.size(); ++i) CHECK(late[i] <= early[i] + 50'000);
  CHECK(count() == 1);
}

TEST_CASE_FIXTURE(Conversation, "no blob is removed while a backup holds them") {
  const wire::TempFolder folder;
  server.reset();
  blobs = space::open_blob_folder(folder.path(), space::Syncing::off);
  start(memory);
  const wire::Upload blob = upload("honey");
  wire::File hold = space::hold_blob_folder(folder.path());
  ask(wire::Batch{.unpin = {blob.pin}});
  loop.run_for(5s);
  CHECK(blobs->list().size() == 1);
  hold = {};
  loop.run_for(2s);
  CHECK(blobs->list().empty());
}

TEST_CASE("a draft that is hashed as it comes has the digest of what it holds in the end") {
  const wire::TempFolder folder;
  const auto blobs = space::open_blob_folder(folder.path(), space::Syncing::off);
  blobs->expect_digest("draft");
  blobs->write("draft", 0, "ho");
  std::string expected = "honey";
  SUBCASE("in order") { blobs->write("draft", 2, "ney"); }
  SUBCASE("with an overlap") { blobs->write("draft", 0, expected = "money"); }
  SUBCASE("after something else has added to it") {
    wire::File::open_or_create(folder.path() + "/drafts/draft").write_at(2, "neycomb");
    blobs->write("draft", 2, "ney");
    expected += "comb";
  }
  CHECK(blobs->digest("draft") == wire::sha256(expected));
}

}  // namespace
}  // namespace skep::test
