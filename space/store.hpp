#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace skep::space {

/// Stored as these numbers.
enum class RowKind { meta = 0, space = 1, tuple = 2, claim = 3, session = 4 };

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
};

/// Outlives a simulated server as a disk would.
class MemoryStore final : public Store {
 public:
  void load(const std::function<void(std::int64_t id, const Row&)>& visit) override;
  void commit(const Delta& delta) override;
  bool has_room() override { return room; }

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
/// was, if it is damaged, from a newer release, open in another server, or empty against `expect`.
std::unique_ptr<Store> open_sqlite_store(const std::string& path, Expect expect = Expect::anything);

/// Writes the database at `path`, as of one commit, to a new file. A server may be using it.
void copy_sqlite_store(const std::string& path, const std::string& copy);

/// The version of the stored rows that this build writes.
inline constexpr int kDataVersion = 1;

}  // namespace skep::space
