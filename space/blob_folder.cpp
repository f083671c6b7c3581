#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include <sys/file.h>
#include <mutex>
#include "space/blob_store.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"

namespace skep::space {
namespace {

constexpr std::int64_t kWriteBackBytes = 8 << 20;
constexpr std::size_t kMostHeadStarts = 1024;

std::optional<std::int64_t> size_on_disk(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status.st_size) : std::nullopt;
}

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

class BlobFolder final : public BlobStore {
 public:
  BlobFolder(std::string folder, Syncing syncing) : folder_(std::move(folder)), syncing_(syncing) {
    (syncing_ == Syncing::on ? wire::make_synced_folders : wire::make_folders)(folder_ + "/drafts");
  }

  [[nodiscard]] std::optional<wire::Content> find(const wire::Hash& hash) const override {
    const std::string path = blob_path(hash);
    const auto size = size_on_disk(path);
    return size ? std::optional(wire::Content::of_file(path, 0, *size)) : std::nullopt;
  }

  [[nodiscard]] std::vector<Listed> list() const override {
    std::vector<Listed> blobs;
    for (const Draft& file : files_in(folder_)) {
      wire::Hash hash;
      if (wire::from_hex(file.name, hash)) blobs.push_back({hash, file.size});
    }
    return blobs;
  }

  void remove(const wire::Hash& hash) override { unlink(blob_path(hash).c_str()); }
  [[nodiscard]] std::int64_t room() const override { return wire::free_bytes(folder_); }

  [[nodiscard]] std::int64_t draft_size(const std::string& draft) const override {
    return size_on_disk(draft_path(draft)).value_or(0);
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
    head->hasher.add(data);
    head->size = end;
    const std::lock_guard lock(mutex_);
    head_starts_.emplace(draft, std::move(*head));
  }

  void expect_digest(const std::string& draft) override {
    const std::lock_guard lock(mutex_);
    // Uploads that were given up must not pile up here.
    if (head_starts_.size() == kMostHeadStarts) head_starts_.clear();
    head_starts_.insert_or_assign(draft, HeadStart());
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
    if (auto head = take_head_start(draft); head && head->size == file.size())
      return head->hasher.finish();
    return wire::sha256(wire::Content::of_file(file.path(), 0, file.size()));
  }

  void publish(const std::string& draft, const wire::Hash& hash) override {
    const std::string path = draft_path(draft);
    if (syncing_ == Syncing::on) wire::File::open(path).sync();
    if (rename(path.c_str(), blob_path(hash).c_str()) != 0) wire::throw_errno("store", path);
    sync();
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
  }

 private:
  /// The digest of a draft's first `size` bytes.
  struct HeadStart {
    wire::Sha256 hasher;
    std::int64_t size = 0;
  };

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
  [[nodiscard]] std::string draft_path(const std::string& draft) const {
    return fmt::format("{}/drafts/{}", folder_, draft);
  }

  std::string folder_;
  Syncing syncing_;
  std::mutex mutex_;
  std::map<std::string, HeadStart> head_starts_;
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
