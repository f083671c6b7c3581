#pragma once

#include "space/store.hpp"
#include "wire/time.hpp"
#include "wire/value.hpp"

namespace skep::space {

/// Gathers what must be stored before the next replies may leave, and hands out ids.
class Journal {
 public:
  /// One that is not durable keeps only cold tuples, and those only if there is a store to read
  /// them back from.
  explicit Journal(bool durable, Store* store = nullptr) : durable_(durable), store_(store) {}

  /// Takes up where the stored meta row left off, and returns the running time that it held.
  wire::Instant resume(const Row& meta);

  std::int64_t next_id() { return ++last_id_; }
  [[nodiscard]] std::int64_t last_id() const { return last_id_; }
  [[nodiscard]] bool durable() const { return durable_; }

  void write(std::int64_t id, RowKind kind, const wire::Value& body);
  void erase(std::int64_t id);

  [[nodiscard]] bool can_read_back() const { return store_ != nullptr; }
  /// A row that will be read back.
  void write_cold(std::int64_t id, const wire::Value& body);
  [[nodiscard]] Row read_back(std::int64_t id) const;

  /// How many rows have been written or erased, ever.
  [[nodiscard]] std::uint64_t writes() const { return writes_; }
  [[nodiscard]] bool empty() const { return pending_.empty(); }
  /// Commits everything gathered, with the id counter and the clock. If the store throws, it is
  /// all kept for the next try.
  void commit(Store& store, wire::Instant now);

  /// For a store that was copied from one that went on: passes over the ids that the original may
  /// have given out since.
  void skip_ids_of_original();

 private:
  bool durable_;
  Store* store_;
  std::int64_t last_id_ = 0;
  std::uint64_t writes_ = 0;
  Delta pending_;
};

}  // namespace skep::space
