#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "wire/content.hpp"
#include "wire/file.hpp"
#include "wire/range_set.hpp"

namespace skep::space {

/// Blobs by hash, and the drafts that become them. A server keeps its blobs in one, and a device
/// its cache. Slow calls may run off the loop, but only one at a time for each draft.
///
/// A disk can change a byte without a word, so each blob has `wire::Checksums` beside it. They are
/// only a shortcut, and are not synced: where they are missing or disagree, the blob's name
/// decides.
class BlobStore {
 public:
  struct Listed {
    wire::Hash hash{};
    std::int64_t size = 0;
  };
  struct Draft {
    std::string name;
    std::int64_t size = 0;
  };

  virtual ~BlobStore() = default;

  /// Where a blob lies. Nothing has checked those bytes.
  [[nodiscard]] virtual std::optional<wire::Content> find(const wire::Hash& hash) const = 0;
  /// Slow. A range of a blob, checked. Nothing if the blob is missing, or damaged, which removes
  /// it.
  [[nodiscard]] std::optional<wire::Content> sound(const wire::Hash& hash, std::int64_t offset,
                                                   std::int64_t size);
  /// Slow. The same for all of it.
  bool is_sound(const wire::Hash& hash);
  /// `sound` for the loop: it reads a small range at most. Nothing only means that it cannot tell.
  [[nodiscard]] std::optional<wire::Content> sound_at_a_glance(const wire::Hash& hash,
                                                               std::int64_t offset,
                                                               std::int64_t size);
  /// A copy of a small range, if that very copy matches the checksums.
  [[nodiscard]] std::optional<std::string> read_sound(const wire::Hash& hash, std::int64_t offset,
                                                      std::int64_t size) const;
  /// Oldest first.
  [[nodiscard]] virtual std::vector<Listed> list() const = 0;
  virtual void remove(const wire::Hash& hash) = 0;
  /// Bytes that may still be written.
  [[nodiscard]] virtual std::int64_t room() const = 0;

  /// A draft's name is made of letters, digits and dashes. One that is not there is empty.
  [[nodiscard]] virtual std::int64_t draft_size(const std::string& draft) const = 0;
  [[nodiscard]] virtual std::vector<Draft> drafts() const = 0;
  /// `offset` is at most the draft's size.
  virtual void write(const std::string& draft, std::int64_t offset, std::string_view data) = 0;
  /// A hint, before a draft is written from its start: it will be digested, which can begin now.
  virtual void expect_digest(const std::string& /*draft*/) {}
  /// The same for bytes that their server has checked. They need checksums, but no digest.
  virtual void expect_copy(const std::string& draft) = 0;
  /// All of the draft has come since then, so its checksums are those of what was sent.
  [[nodiscard]] virtual bool is_whole_copy(const std::string& draft) = 0;
  /// Slow. Makes `content` the whole draft, by moving it if it is disposable.
  virtual void fill(const std::string& draft, const wire::Content& content) = 0;
  /// Slow. The name that the draft would have as a blob.
  [[nodiscard]] virtual wire::Hash digest(const std::string& draft) = 0;
  /// Slow. Turns the draft into a blob; in a synced store, one that survives a power cut.
  /// It gets the checksums that were found when it was copied or digested.
  virtual void publish(const std::string& draft, const wire::Hash& hash) = 0;
  virtual void discard(const std::string& draft) = 0;
  /// For a blob whose checksums were found elsewhere.
  virtual void keep_sums(const wire::Hash& hash, const std::string& sums) = 0;

  /// Makes every blob that can be found survive a power cut, even one whose `publish` is under way
  /// or was cut short.
  virtual void sync() {}
  /// A backup is copying the blobs, so none should be removed.
  [[nodiscard]] virtual bool is_held() const { return false; }

 protected:
  /// `size` bytes of a blob's checksums, or fewer if they are missing or cut short. Nothing for a
  /// blob that is taken on trust.
  [[nodiscard]] virtual std::optional<std::string> sums(const wire::Hash& hash, std::int64_t offset,
                                                        std::int64_t size) const = 0;

 private:
  using Clock = std::chrono::steady_clock;
  /// The blocks of a file that have just been checked. Many short tasks may share one large input,
  /// and checking all of it for each would cost more than they do.
  struct Checked {
    wire::FileVersion version{};
    wire::RangeSet blocks;
    Clock::time_point until;
  };

  [[nodiscard]] std::optional<wire::Content> matching(const wire::Hash& hash, std::int64_t offset,
                                                      std::int64_t size, std::int64_t most_to_read);
  [[nodiscard]] bool was_checked(const wire::Hash& hash, wire::FileVersion version,
                                 std::int64_t first, std::int64_t end);
  void note_checked(const wire::Hash& hash, wire::FileVersion version, std::int64_t first,
                    std::int64_t end, Clock::duration took);
  /// Compares a blob with its name. It gets new checksums, or is removed.
  bool examine(const wire::Hash& hash);

  std::mutex checked_mutex_;
  std::map<wire::Hash, Checked> checked_;
};

/// What one pass over some data gives.
struct Digest {
  wire::Hash hash{};
  std::string sums;
};
Digest digest_of(const wire::Content& content);

/// Blobs leave this much of a server's disk, which is more than the database's own reserve.
inline constexpr std::int64_t kBlobReserveBytes = 64 << 20;

enum class Syncing { on, off };

/// Keeps each blob as a file in `folder`. Several processes may share the folder.
std::unique_ptr<BlobStore> open_blob_folder(const std::string& folder, Syncing syncing);

/// The blobs in `folder` are held while the file is open.
wire::File hold_blob_folder(const std::string& folder);

/// Keeps blobs in memory, for a simulated or private grid. A range of a file is neither copied nor
/// hashed: it is remembered where it lies, under a random name. Disposable files move to `folder`.
/// Nothing can be written while `has_room`, if it is given, is false.
std::unique_ptr<BlobStore> make_blob_table(const std::string& folder = {},
                                           std::function<bool()> has_room = {});

}  // namespace skep::space
