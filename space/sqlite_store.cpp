#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include "space/store.hpp"
#include "wire/error.hpp"
#include "wire/file.hpp"

namespace skep::space {
namespace {

/// "Skep" in ASCII, in the file's header.
constexpr std::int64_t kApplicationId = 0x536b6570;
/// Ordinary writes stop when the disk has less than this left.
constexpr std::int64_t kReserveBytes = 32 << 20;
/// Something else may use up the reserve. This much is then freed by deleting a file kept for it.
constexpr std::int64_t kBallastBytes = 8 << 20;

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::string path) : path_(std::move(path)) {
    wire::File::open_or_create(path_);  // For the owner alone; the log inherits that.
    sqlite3* handle = nullptr;
    const int opened = sqlite3_open_v2(path_.c_str(), &handle,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(handle);
    require(opened);
    // One connection does everything, and holds the file's lock for as long as it lives.
    run("PRAGMA locking_mode = EXCLUSIVE");
    const bool fresh = number("SELECT count(*) FROM sqlite_schema") == 0;
    if (!fresh) require_readable_version();
    run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
        "PRAGMA journal_size_limit = 8388608");
    if (fresh) create_schema();
    write_ = prepare("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)");
    delete_ = prepare("DELETE FROM rows WHERE id = ?");
    begin_ = prepare("BEGIN");
    commit_ = prepare("COMMIT");
  }

  void load(const std::function<void(std::int64_t id, const Row&)>& visit) override {
    const Statement rows = prepare("SELECT id, kind, body FROM rows ORDER BY id");
    while (require(sqlite3_step(rows.get())) == SQLITE_ROW) {
      const auto* body = static_cast<const char*>(sqlite3_column_blob(rows.get(), 2));
      const auto size = static_cast<std::size_t>(sqlite3_column_bytes(rows.get(), 2));
      visit(sqlite3_column_int64(rows.get(), 0),
            {static_cast<RowKind>(sqlite3_column_int(rows.get(), 1)), {body, body + size}});
    }
  }

  void commit(const Delta& delta) override {
    known_room_ = false;
    try {
      step(begin_);
      for (const auto& [id, row] : delta) {
        const Statement& statement = row ? write_ : delete_;
        sqlite3_bind_int64(statement.get(), 1, id);
        if (row) {
          sqlite3_bind_int(statement.get(), 2, static_cast<int>(row->kind));
          sqlite3_bind_blob64(statement.get(), 3, row->body.data(), row->body.size(),
                              SQLITE_STATIC);
        }
        step(statement);
      }
      step(commit_);
    } catch (const wire::Error&) {
      // SQLite may or may not have rolled back by itself.
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      unlink(ballast_path().c_str());
      has_ballast_ = false;
      throw;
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
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  [[nodiscard]] std::string ballast_path() const { return path_ + "-reserve"; }

  void create_schema() {
    run(
        fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; "
                    "CREATE TABLE rows (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, "
                    "body BLOB NOT NULL); COMMIT",
                    kApplicationId, kDataVersion));
  }

  void require_readable_version() {
    if (number("PRAGMA application_id") != kApplicationId) fail("it is not a Skep database");
    if (const std::int64_t version = number("PRAGMA user_version"); version > kDataVersion) {
      fail(fmt::format("it has data version {} and this release reads up to {}; upgrade Skep",
                       version, kDataVersion));
    }
  }

  [[noreturn]] void fail(std::string_view why, wire::Code code = wire::Code::failed) const {
    throw wire::Error(code, fmt::format("cannot use the database {}: {}", path_, why));
  }

  int require(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
    if (result == SQLITE_BUSY) fail("another server is using it");
    fail(sqlite3_errstr(result), result == SQLITE_FULL ? wire::Code::full : wire::Code::failed);
  }

  void run(const std::string& sql) {
    require(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  void step(const Statement& statement) {
    const int result = sqlite3_step(statement.get());
    sqlite3_reset(statement.get());
    require(result);
  }

  std::int64_t number(const char* sql) {
    const Statement query = prepare(sql);
    require(sqlite3_step(query.get()));
    return sqlite3_column_int64(query.get(), 0);
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  Statement write_{nullptr, sqlite3_finalize};
  Statement delete_{nullptr, sqlite3_finalize};
  Statement begin_{nullptr, sqlite3_finalize};
  Statement commit_{nullptr, sqlite3_finalize};
  /// There was room when last asked, and nothing has been committed since.
  bool known_room_ = false;
  bool has_ballast_ = false;
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const std::string& path) {
  return std::make_unique<SqliteStore>(path);
}

}  // namespace skep::space
