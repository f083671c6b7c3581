#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include "space/high_water.hpp"
#include "space/store.hpp"
#include "wire/error.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"
#include "wire/text.hpp"

namespace skep::space {
namespace {

/// "Skep" in ASCII, in the file's header.
constexpr std::int64_t kApplicationId = 0x536b6570;
/// Ordinary writes stop when the disk has less than this left.
constexpr std::int64_t kReserveBytes = 32 << 20;
/// Something else may use up the reserve. This much is then freed by deleting a file kept for it.
constexpr std::int64_t kBallastBytes = 8 << 20;
/// A backup holds SQLite's locks only for moments.
constexpr int kLockPatienceMillis = 10'000;

/// The row that counts the commits. It shares a page with the journal's, which every commit writes.
constexpr std::int64_t kCommitsRow = INT64_MAX - 1;
/// Unused pages are given back once there are this many, and at most that many at a time.
constexpr std::int64_t kPagesWorthFreeing = 256;
constexpr std::int64_t kPagesFreedAtOnce = 8192;

/// SQLite checks its own structure, but not the bytes in a row.
std::int64_t checksum_of(std::int64_t id, const Row& row) {
  const std::uint64_t place =
      wire::mix_hash(static_cast<std::uint64_t>(id), static_cast<std::uint64_t>(row.kind));
  return static_cast<std::int64_t>(wire::mix_hash(place, wire::checksum(row.body)) >> 33);
}

/// One connection, whose failures are errors that name the file.
class Database {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  Database(std::string path, int mode) : path_(std::move(path)) {
    sqlite3* handle = nullptr;
    const int opened = sqlite3_open_v2(path_.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    require(opened);
    sqlite3_busy_timeout(handle, kLockPatienceMillis);
    fold_log_on_closing(false);
  }

  void fold_log_on_closing(bool fold) {
    sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int{!fold}, nullptr);
  }

  [[noreturn]] void fail(std::string_view why, wire::Code code = wire::Code::failed) const {
    throw wire::Error(code, fmt::format("cannot use the database {}: {}", path_, why));
  }

  [[noreturn]] void fail_as_damaged(std::string_view how) const {
    fail(fmt::format(
        "it is damaged ({}), and is left as it is; `skep restore` puts a backup in a new home",
        how));
  }

  int require(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB)
      fail_as_damaged(sqlite3_errstr(result));
    fail(sqlite3_errstr(result), result == SQLITE_FULL ? wire::Code::full : wire::Code::failed);
  }

  void run(const std::string& sql) {
    require(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  /// SQLite may or may not have done that by itself.
  void roll_back() { sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  void step(const Statement& statement) const {
    const int result = sqlite3_step(statement.get());
    sqlite3_reset(statement.get());
    require(result);
  }

  std::int64_t number(const char* sql) {
    const Statement query = prepare(sql);
    require(sqlite3_step(query.get()));
    return sqlite3_column_int64(query.get(), 0);
  }

  /// False if it has never been written.
  bool check(Expect expect) {
    if (number("SELECT count(*) FROM sqlite_schema") == 0) {
      if (expect == Expect::data) fail_as_damaged("it is empty");
      return false;
    }
    if (number("PRAGMA application_id") != kApplicationId) fail("it is not a Skep database");
    if (const std::int64_t version = number("PRAGMA user_version"); version > kDataVersion) {
      fail(fmt::format("it has data version {} and this release reads up to {}; upgrade Skep",
                       version, kDataVersion));
    }
    if (number("SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'") > 0)
      fail_as_damaged("its pages are malformed");
    return true;
  }

  /// The row at which a query of id, kind, body and checksum stands.
  [[nodiscard]] Row row_at(const Statement& query) const {
    const std::int64_t id = sqlite3_column_int64(query.get(), 0);
    const auto* body = static_cast<const char*>(sqlite3_column_blob(query.get(), 2));
    const auto size = static_cast<std::size_t>(sqlite3_column_bytes(query.get(), 2));
    Row row{static_cast<RowKind>(sqlite3_column_int(query.get(), 1)), {body, body + size}};
    if (checksum_of(id, row) != sqlite3_column_int64(query.get(), 3))
      fail_as_damaged(fmt::format("row {} does not match its checksum", id));
    return row;
  }

  std::optional<Row> find(std::int64_t id) {
    const Statement query = prepare("SELECT id, kind, body, checksum FROM rows WHERE id = ?");
    sqlite3_bind_int64(query.get(), 1, id);
    if (require(sqlite3_step(query.get())) != SQLITE_ROW) return std::nullopt;
    return row_at(query);
  }

  /// How many commits it has had. It fails if there were more.
  std::int64_t count_commits(const HighWater::Mark& mark) {
    const std::optional<Row> row = find(kCommitsRow);
    const std::int64_t commits = row ? wire::parse_integer(row->body, 0, INT64_MAX) : 0;
    if (commits >= mark.commits) return commits;
    fail(
        fmt::format("its log is damaged or missing, so its last {} had been acknowledged and "
                    "cannot be read. It is left as it is; `skep restore` puts a backup in a new "
                    "home, or remove {} to go on without what is lost",
                    wire::plural(mark.commits - commits, "commit"), HighWater::path_for(path_)));
  }

 private:
  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
};

/// One connection does all writes and checkpoints. It changes nothing before the first commit.
class SqliteStore final : public Store {
 public:
  SqliteStore(std::string path, Expect expect)
      : path_(std::move(path)), lock_(make_way(expect)), database_(path_, SQLITE_OPEN_READWRITE) {
    if (database_.check(expect)) {
      mark_.commits = database_.count_commits(mark_);
      return;
    }
    mark_ = {};
    database_.run("PRAGMA auto_vacuum = INCREMENTAL");
    start_writing(
        fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; "
                    "CREATE TABLE rows (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, "
                    "body BLOB NOT NULL, checksum INTEGER NOT NULL); COMMIT",
                    kApplicationId, kDataVersion));
  }

  void load(const std::function<void(std::int64_t id, const Row&)>& visit) override {
    const Database::Statement rows =
        database_.prepare("SELECT id, kind, body, checksum FROM rows ORDER BY id");
    while (database_.require(sqlite3_step(rows.get())) == SQLITE_ROW) {
      const Row row = database_.row_at(rows);
      if (row.kind != RowKind::commits) visit(sqlite3_column_int64(rows.get(), 0), row);
    }
  }

  Row find(std::int64_t id) override {
    std::optional<Row> row = database_.find(id);
    if (!row) database_.fail_as_damaged(fmt::format("row {} is missing", id));
    return std::move(*row);
  }

  void note_time(wire::Instant now) override {
    mark_.running_time = now;
    high_water_.write(mark_);
  }

  [[nodiscard]] wire::Instant noted_time() const override { return mark_.running_time; }

  void shrink() override {
    if (!std::exchange(may_shrink_, false)) return;
    const std::int64_t unused = database_.number("PRAGMA freelist_count");
    if (unused < kPagesWorthFreeing) return;
    if (database_.number("PRAGMA auto_vacuum") != 0) {
      database_.run(fmt::format("PRAGMA incremental_vacuum({})", kPagesFreedAtOnce));
      may_shrink_ = unused > kPagesFreedAtOnce;
    } else if (2 * unused > database_.number("PRAGMA page_count")) {
      // A database that 0.1.0 made has to be written anew, once.
      database_.run("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
    }
    database_.run("PRAGMA wal_checkpoint(PASSIVE)");
  }

  void commit(const Delta& delta) override {
    known_room_ = false;
    try {
      if (!commit_) start_writing("");
      write(delta);
    } catch (const wire::Error&) {
      database_.roll_back();
      if (!drop_ballast()) throw;
      commit(delta);
    }
  }

  bool has_room() override {
    if (known_room_) return true;
    if (wire::free_bytes(path_) < kReserveBytes) return false;
    if (!has_ballast_) {
      const auto ballast = wire::File::open_or_create(ballast_path());
      has_ballast_ = posix_fallocate(ballast.descriptor(), 0, kBallastBytes) == 0;
    }
    known_room_ = true;
    return true;
  }

 private:
  [[nodiscard]] std::string ballast_path() const { return path_ + "-reserve"; }

  bool drop_ballast() {
    has_ballast_ = false;
    return unlink(ballast_path().c_str()) == 0;
  }

  /// Gives the lock that keeps other servers out. SQLite's own would keep a backup out too.
  wire::File make_way(Expect expect) {
    auto lock = wire::File::open_or_create(path_ + "-lock");
    if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0)
      throw wire::Error(
          wire::Code::failed,
          fmt::format("cannot use the database {}: another server is using it", path_));
    if (expect == Expect::data && access(path_.c_str(), F_OK) != 0)
      throw wire::Error(
          wire::Code::failed,
          fmt::format("the database {} is missing; `skep restore` puts a backup in a new home",
                      path_));
    wire::File::open_or_create(path_);  // For the owner alone; the log inherits that.
    if (wire::free_bytes(path_) < kBallastBytes) drop_ballast();  // Even opening needs room.
    return lock;
  }

  void start_writing(const std::string& first) {
    database_.run(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = "
        "8388608; " +
        first);
    database_.fold_log_on_closing(true);
    write_ = database_.prepare("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)");
    delete_ = database_.prepare("DELETE FROM rows WHERE id = ?");
    begin_ = database_.prepare("BEGIN");
    commit_ = database_.prepare("COMMIT");
  }

  void write(const Delta& delta) {
    database_.step(begin_);
    for (const auto& [id, row] : delta) write(id, row);
    write(kCommitsRow, Row{RowKind::commits, std::to_string(mark_.commits + 1)});
    database_.step(commit_);
    ++mark_.commits;
    high_water_.write(mark_);
    may_shrink_ = true;
  }

  void write(std::int64_t id, const std::optional<Row>& row) {
    const Database::Statement& statement = row ? write_ : delete_;
    sqlite3_bind_int64(statement.get(), 1, id);
    if (row) {
      sqlite3_bind_int(statement.get(), 2, static_cast<int>(row->kind));
      sqlite3_bind_blob64(statement.get(), 3, row->body.data(), row->body.size(), SQLITE_STATIC);
      sqlite3_bind_int64(statement.get(), 4, checksum_of(id, *row));
    }
    database_.step(statement);
  }

  std::string path_;
  /// There was room when last asked, and nothing has been committed since.
  bool known_room_ = false;
  bool has_ballast_ = false;
  bool may_shrink_ = false;
  wire::File lock_;
  HighWater::Mark mark_ = HighWater::read(path_);
  HighWater high_water_{path_};
  Database database_;
  Database::Statement write_{nullptr, sqlite3_finalize};
  Database::Statement delete_{nullptr, sqlite3_finalize};
  Database::Statement begin_{nullptr, sqlite3_finalize};
  Database::Statement commit_{nullptr, sqlite3_finalize};
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const std::string& path, Expect expect) {
  return std::make_unique<SqliteStore>(path, expect);
}

void copy_sqlite_store(const std::string& path, const std::string& copy) {
  const HighWater::Mark mark = HighWater::read(path);  // First, since a server may be going on.
  Database database(path, SQLITE_OPEN_READONLY);
  database.check(Expect::data);
  database.count_commits(mark);
  wire::File::create(copy);
  const Database::Statement vacuum = database.prepare("VACUUM INTO ?");
  sqlite3_bind_text(vacuum.get(), 1, copy.c_str(), -1, SQLITE_STATIC);
  database.step(vacuum);
}

}  // namespace skep::space
