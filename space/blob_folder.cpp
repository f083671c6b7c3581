#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include <sys/file.h>
#include <mutex>
#include "space/blob_store.hpp"
#include "wire/checksums.hpp"
#include "wire/expected.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"

namespace skep::space {
namespace {

constexpr std::int64_t kWriteBackBytes = 8 << 20;
constexpr std::size_t kMostHeadStarts = 1024;

/// The files of a folder, oldest first.
std::vector<BlobStore::Draft> files_in(const std::string& folder) {
  std::multimap<std::filesystem::file_time_type, BlobStore::Draft> by_age;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code vanished;
    const auto size = static_cast<std::int64_t>(entry.file_size(vanished));
    if (vanished) continue;
    by_age.emplace(entry.last_write_time(vanished),
                   BlobStore::Draft{entry.path().filename(), size});
  }
  std::vector<BlobStore::Draft> files;
  files.reserve(by_age.size());
  for (auto& [time, file] : by_age) files.push_back(std::move(file));
  return files;
}

constexpr std::int64_t kMostSumsInMemory = 16;

class BlobFolder final : public BlobStore {
 public:
  BlobFolder(std::string folder, Syncing syncing) : folder_(std::move(folder)), syncing_(syncing) {
    (syncing_ == Syncing::on ? wire::make_synced_folders : wire::make_folders)(folder_ + "/drafts");
    mkdir(sums_folder().c_str(), 0700);  // A full disk is no reason not to start.
  }

  [[nodiscard]] std::optional<wire::Content> find(const wire::Hash& hash) const override {
    const std::string path = blob_path(hash);
    const wire::File file(open(path.c_str(), O_PATH | O_CLOEXEC), path);
    if (file.descriptor() < 0) return std::nullopt;
    const wire::FileVersion version = file.version();
    return wire::Content::of_file(path, 0, file.size(), version);
  }

  [[nodiscard]] std::vector<Listed> list() const override {
    std::vector<Listed> blobs;
    for (const Draft& file : files_in(folder_)) {
      wire::Hash hash;
      if (wire::from_hex(file.name, hash)) blobs.push_back({hash, file.size});
    }
    return blobs;
  }

  void remove(const wire::Hash& hash) override {
    unlink(sums_path(hash).c_str());
    unlink(blob_path(hash).c_str());
    const std::lock_guard lock(mutex_);
    unsaved_sums_.erase(hash);
  }
  [[nodiscard]] std::int64_t room() const override { return wire::free_bytes(folder_); }

  [[nodiscard]] std::int64_t draft_size(const std::string& draft) const override {
    struct stat status {};
    return stat(draft_path(draft).c_str(), &status) == 0 ? status.st_size : 0;
  }

  [[nodiscard]] std::vector<Draft> drafts() const override { return files_in(folder_ + "/drafts"); }

  void write(const std::string& draft, std::int64_t offset, std::string_view data) override {
    const auto file = wire::File::open_or_create(draft_path(draft));
    std::optional<HeadStart> head = take_head_start(draft);
    const bool in_step = head && head->size == offset && file.size() == offset;
    file.write_at(offset, data);
    const std::int64_t end = offset + std::ssize(data);
    if (offset / kWriteBackBytes != end / kWriteBackBytes) start_writing_back(file);
    if (!in_step) return;
    if (head->hasher) head->hasher->add(data);
    head->sums.add(data);
    head->size = end;
    const std::lock_guard lock(mutex_);
    head_starts_.emplace(draft, std::move(*head));
  }

  void expect_digest(const std::string& draft) override { expect(draft, {wire::Sha256()}); }
  void expect_copy(const std::string& draft) override { expect(draft, {}); }

  [[nodiscard]] bool is_whole_copy(const std::string& draft) override {
    std::optional<HeadStart> head = take_head_start(draft);
    if (!head || head->size != draft_size(draft)) return false;
    note_sums(draft, head->sums.finish());
    return true;
  }

  void fill(const std::string& draft, const wire::Content& content) override {
    take_head_start(draft);
    const std::string path = draft_path(draft);
    if (content.disposable && rename(content.path.data.c_str(), path.c_str()) == 0) return;
    content.copy_to(wire::File::create(path));
  }

  [[nodiscard]] wire::Hash digest(const std::string& draft) override {
    const auto file = wire::File::open_or_create(draft_path(draft));
    start_writing_back(file);
    std::optional<HeadStart> head = take_head_start(draft);
    Digest found = head && head->hasher && head->size == file.size()
                       ? Digest{head->hasher->finish(), head->sums.finish()}
                       : digest_of(wire::Content::of_file(file.path(), 0, file.size()));
    note_sums(draft, std::move(found.sums));
    return found.hash;
  }

  void publish(const std::string& draft, const wire::Hash& hash) override {
    const auto file = wire::File::open(draft_path(draft));
    file.backdate();
    if (syncing_ == Syncing::on) file.sync();
    put_in_place(draft, hash);
    discard(draft);
    sync();
  }

  void keep_sums(const wire::Hash& hash, const std::string& sums) override {
    // A second file would double the cost of caching a small piece, and a restart can do without.
    const bool worth_a_file = syncing_ == Syncing::on ||
                              std::ssize(sums) > kMostSumsInMemory * wire::Checksums::kSumBytes;
    const bool saved = worth_a_file && wire::attempt([&] {
                         // In place, so that a reader never finds them gone.
                         const auto file = wire::File::open_or_create(sums_path(hash));
                         file.write_at(0, sums);
                         if (file.size() > std::ssize(sums))
                           std::filesystem::resize_file(file.path(), sums.size());
                         return wire::Ok{};
                       });
    const std::lock_guard lock(mutex_);
    unsaved_sums_.erase(hash);
    if (!saved) unsaved_sums_[hash] = sums;
  }

  void sync() override {
    if (syncing_ == Syncing::on) wire::sync_folder(folder_);
  }

  [[nodiscard]] bool is_held() const override {
    const wire::File folder(open(folder_.c_str(), O_RDONLY | O_CLOEXEC), folder_);
    return flock(folder.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  }

  void discard(const std::string& draft) override {
    take_head_start(draft);
    unlink(draft_path(draft).c_str());
    take_sums(draft);
  }

 private:
  /// The digest and the checksums of a draft's first `size` bytes.
  struct HeadStart {
    std::optional<wire::Sha256> hasher;
    wire::Checksums sums;
    std::int64_t size = 0;
  };

  [[nodiscard]] std::optional<std::string> sums(const wire::Hash& hash, std::int64_t offset,
                                                std::int64_t size) const override {
    std::string found(static_cast<std::size_t>(size), '\0');
    if (size == 0) return found;
    if (const std::lock_guard lock(mutex_); unsaved_sums_.contains(hash)) {
      const std::string& all = unsaved_sums_.at(hash);
      return all.substr(std::min(static_cast<std::size_t>(offset), all.size()), found.size());
    }
    const wire::File file(open(sums_path(hash).c_str(), O_RDONLY | O_CLOEXEC), folder_);
    const ssize_t count = pread(file.descriptor(), found.data(), found.size(), offset);
    found.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return found;
  }

  /// A blob that is there stays, or whoever is reading it would find that it has changed.
  void put_in_place(const std::string& draft, const wire::Hash& hash) {
    const auto lock = wire::File::open(folder_ + "/drafts");
    flock(lock.descriptor(), LOCK_EX);
    if (find(hash)) return;
    if (const std::string found = take_sums(draft); !found.empty()) keep_sums(hash, found);
    if (rename(draft_path(draft).c_str(), blob_path(hash).c_str()) != 0)
      wire::throw_errno("store", draft_path(draft));
  }

  void expect(const std::string& draft, HeadStart head) {
    const std::lock_guard lock(mutex_);
    // Transfers that were given up must not pile up here.
    if (head_starts_.size() == kMostHeadStarts) head_starts_.clear();
    head_starts_.insert_or_assign(draft, std::move(head));
  }

  void note_sums(const std::string& draft, std::string found) {
    const std::lock_guard lock(mutex_);
    draft_sums_[draft] = std::move(found);
  }

  std::string take_sums(const std::string& draft) {
    const std::lock_guard lock(mutex_);
    auto entry = draft_sums_.extract(draft);
    return entry ? std::move(entry.mapped()) : "";
  }

  std::optional<HeadStart> take_head_start(const std::string& draft) {
    const std::lock_guard lock(mutex_);
    auto entry = head_starts_.extract(draft);
    return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
  }

  /// Only a hint, so that the disk works alongside the processor and leaves little for the sync.
  void start_writing_back(const wire::File& file) const {
    if (syncing_ == Syncing::on) sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  [[nodiscard]] std::string blob_path(const wire::Hash& hash) const {
    return fmt::format("{}/{}", folder_, wire::to_hex(hash));
  }
  [[nodiscard]] std::string sums_folder() const { return folder_ + "/sums"; }
  [[nodiscard]] std::string sums_path(const wire::Hash& hash) const {
    return fmt::format("{}/{}", sums_folder(), wire::to_hex(hash));
  }
  [[nodiscard]] std::string draft_path(const std::string& draft) const {
    return fmt::format("{}/drafts/{}", folder_, draft);
  }

  std::string folder_;
  Syncing syncing_;
  mutable std::mutex mutex_;
  std::map<std::string, HeadStart> head_starts_;
  std::map<std::string, std::string> draft_sums_;
  /// Those of a cache's small blobs, and those that a full disk did not take.
  std::map<wire::Hash, std::string> unsaved_sums_;
};

}  // namespace

wire::File hold_blob_folder(const std::string& folder) {
  auto held = wire::File::open(folder);
  if (flock(held.descriptor(), LOCK_SH) != 0) wire::throw_errno("lock", folder);
  return held;
}

std::unique_ptr<BlobStore> open_blob_folder(const std::string& folder, Syncing syncing) {
  return std::make_unique<BlobFolder>(folder, syncing);
}

}  // namespace skep::space
