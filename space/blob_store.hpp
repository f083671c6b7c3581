#pragma once

#include <memory>

#include "wire/content.hpp"
#include "wire/file.hpp"

namespace skep::space {

/// Blobs by hash, and the drafts that become them. A server keeps its blobs in one, and a device
/// its cache. Slow calls may run off the loop, but only one at a time for each draft.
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

  [[nodiscard]] virtual std::optional<wire::Content> find(const wire::Hash& hash) const = 0;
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
  /// Slow. Makes `content` the whole draft, by moving it if it is disposable.
  virtual void fill(const std::string& draft, const wire::Content& content) = 0;
  /// Slow. The name that the draft would have as a blob.
  [[nodiscard]] virtual wire::Hash digest(const std::string& draft) = 0;
  /// Slow. Turns the draft into a blob; in a synced store, one that survives a power cut.
  virtual void publish(const std::string& draft, const wire::Hash& hash) = 0;
  virtual void discard(const std::string& draft) = 0;

  /// Makes every blob that can be found survive a power cut, even one whose `publish` is under way
  /// or was cut short.
  virtual void sync() {}
  /// A backup is copying the blobs, so none should be removed.
  [[nodiscard]] virtual bool is_held() const { return false; }
};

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
