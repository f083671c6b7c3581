#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "wire/time.hpp"

namespace skep::space {

/// Stored as these numbers.
enum class RowKind { meta = 0, space = 1, tuple = 2, claim = 3, session = 4, commits = 5 };

struct Row {
  RowKind kind = RowKind::meta;
  std::string body;
};

/// Rows to write, by id. An absent row is to be deleted.
using Delta = std::map<std::int64_t, std::optional<Row>>;

/// Where a server's state outlives it. Matching happens in memory, so a store only keeps rows.
class Store {
 public:
  virtual ~Store() = default;

  /// Visits every row, by rising id.
  virtual void load(const std::function<void(std::int64_t id, const Row&)>& visit) = 0;
  /// Atomic, and synced when it returns. If it throws, the same delta may be tried again.
  virtual void commit(const Delta& delta) = 0;
  /// False once only the reserve is left.
  virtual bool has_room() = 0;
  /// One row that has been committed. Throws `wire::Error` if it is missing or damaged.
  virtual Row find(std::int64_t id) = 0;

  /// False for one that lasts only as long as its process, and is given only cold tuples.
  [[nodiscard]] virtual bool is_durable() const { return true; }
  /// Notes the running time far more cheaply than a commit does. A power cut may lose the note.
  virtual void note_time(wire::Instant /*now*/) {}
  [[nodiscard]] virtual wire::Instant noted_time() const { return {}; }
  /// Gives some of the room that deleted rows had back to the disk. It may throw `wire::Error`.
  virtual void shrink() {}
};

/// Outlives a simulated server as a disk would.
class MemoryStore final : public Store {
 public:
  void load(const std::function<void(std::int64_t id, const Row&)>& visit) override;
  void commit(const Delta& delta) override;
  bool has_room() override { return room; }
  Row find(std::int64_t id) override { return rows_.at(id); }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }

  bool room = true;
  /// Makes commits fail.
  bool broken = false;
  /// Told of each commit that has taken effect.
  std::function<void(const Delta&)> committed;

 private:
  std::map<std::int64_t, Row> rows_;
};

enum class Expect { anything, data };

/// Opens or creates the database at `path`. This or `load` throws `Error`, leaving the file as it
/// was, if it is damaged, has lost commits, is from a newer release, is open in another server, or
/// is empty against `expect`.
std::unique_ptr<Store> open_sqlite_store(const std::string& path, Expect expect = Expect::anything);

/// Writes the database at `path`, as of one commit, to a new file. A server may be using it.
void copy_sqlite_store(const std::string& path, const std::string& copy);

/// For a private grid: its cold tuples go to a file at `path`, which is never synced.
std::unique_ptr<Store> make_scratch_store(const std::string& path);

/// The version of the stored rows that this build writes.
inline constexpr int kDataVersion = 1;

}  // namespace skep::space
