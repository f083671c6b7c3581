#pragma once

#include <set>
#include <unordered_map>

#include "space/index.hpp"
#include "space/journal.hpp"
#include "wire/messages.hpp"

namespace skep::space {

struct Space;

/// A tuple in the table.
struct Stored {
  wire::TupleId id{};
  Space* space = nullptr;
  std::string key;
  wire::Tuple tuple;
  std::size_t bytes = 0;
  wire::Instant born;
  std::optional<wire::Instant> expires;
  bool fleeting = false;
  wire::ClaimId claim{};
  /// It has come back from a claim, or from before a restart.
  bool used = false;
  /// Its last field, a map, is only on disk. In its place is a map that names the same blobs.
  bool cold = false;
  /// How often a claim on it has failed since the server started.
  std::uint8_t failures = 0;
  Index::Places places;
};

struct Space {
  std::int64_t id = 0;
  std::string name;
  std::optional<wire::Instant> expires;
  std::int64_t revision = 0;
  /// No tuple with a higher id has been claimed or removed.
  wire::TupleId newest_taken{};
  std::map<wire::TupleId, Stored> tuples;
  std::unordered_map<std::string_view, Stored*> keys;
  Index index;
};

/// Picks the tuples that are large, long kept, and never matched by the value of their last field.
using IsCold = bool (*)(std::string_view space, const wire::Tuple& tuple);

/// A server's spaces and tuples, indexed for matching and mirrored into the journal.
class Table {
 public:
  /// Return false to stop. It must not change the table.
  using Visitor = std::function<bool(Stored&)>;

  explicit Table(Journal& journal, IsCold is_cold = nullptr)
      : journal_(journal), is_cold_(is_cold) {}

  /// Rows must come by rising id.
  void load_space(std::int64_t id, const Row& row);
  void load_tuple(std::int64_t id, const Row& row);
  /// Gives every space a revision that no client has seen.
  void finish_loading();

  [[nodiscard]] const std::map<std::string, Space, std::less<>>& spaces() const { return spaces_; }
  Space* find_space(std::string_view name);
  /// Makes the space if need be, and sets when it expires.
  void make_space(const std::string& name, std::optional<wire::Instant> expires);
  /// The space must be empty.
  void drop_space(Space& space);

  Stored* find(wire::TupleId id);
  static Stored* find(Space& space, std::string_view key);
  /// Visits the matches newer than `after`, oldest first.
  static void scan(Space& space, const wire::Template& pattern, wire::TupleId after,
                   bool claimed_too, const Visitor& visit);

  /// With the field that a cold tuple lacks. Throws `wire::Error` if that cannot be read.
  [[nodiscard]] wire::Tuple whole(const Stored& tuple) const;

  /// Gives the tuple its id. Its key must be free.
  Stored& insert(Stored tuple);
  void erase(Stored& tuple);
  /// A claimed tuple leaves the index; `ClaimId::none` puts it back in its old place.
  static void set_claim(Stored& tuple, wire::ClaimId claim);

  [[nodiscard]] std::optional<wire::Instant> next_expiry() const;
  Stored* expired_tuple(wire::Instant now);
  Space* expired_space(wire::Instant now);

  [[nodiscard]] bool refers_to(const wire::Hash& blob) const { return blob_uses_.contains(blob); }
  /// The blobs that lost their last reference since the last call. Some may have gained another.
  std::vector<wire::Hash> take_orphans() { return std::exchange(orphans_, {}); }

  /// About how much memory the tuples hold.
  [[nodiscard]] std::size_t memory() const { return memory_; }

 private:
  [[nodiscard]] bool should_be_cold(const Stored& tuple) const;
  Stored& place(Stored tuple);
  void set_expiry(Space& space, std::optional<wire::Instant> expires);

  Journal& journal_;
  IsCold is_cold_;
  std::map<std::string, Space, std::less<>> spaces_;
  std::unordered_map<wire::TupleId, Stored*> by_id_;
  std::set<std::pair<wire::Instant, wire::TupleId>> tuple_expiries_;
  std::set<std::pair<wire::Instant, std::string>> space_expiries_;
  std::map<wire::Hash, std::int64_t> blob_uses_;
  std::vector<wire::Hash> orphans_;
  std::size_t memory_ = 0;
};

std::vector<wire::BlobRef> blobs_in(const wire::Tuple& tuple);

}  // namespace skep::space
