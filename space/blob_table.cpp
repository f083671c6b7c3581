#include <unistd.h>

#include <limits>
#include <mutex>
#include <set>

#include "space/blob_store.hpp"
#include "wire/checksums.hpp"
#include "wire/error.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"

namespace skep::space {
namespace {

class BlobTable final : public BlobStore {
 public:
  BlobTable(std::string folder, std::function<bool()> has_room)
      : folder_(std::move(folder)), has_room_(std::move(has_room)) {}

  [[nodiscard]] std::optional<wire::Content> find(const wire::Hash& hash) const override {
    const std::lock_guard lock(mutex_);
    const auto found = blobs_.find(hash);
    if (found == blobs_.end()) return std::nullopt;
    return found->second.slice(0, found->second.size);  // A slice is not disposable.
  }

  [[nodiscard]] std::vector<Listed> list() const override {
    const std::lock_guard lock(mutex_);
    std::vector<Listed> blobs;
    blobs.reserve(blobs_.size());
    for (const auto& [hash, content] : blobs_) blobs.push_back({hash, content.size});
    return blobs;
  }

  void remove(const wire::Hash& hash) override {
    forget(blobs_, hash);
    const std::lock_guard lock(mutex_);
    sums_.erase(hash);
  }

  [[nodiscard]] std::int64_t room() const override {
    return !has_room_ || has_room_() ? std::numeric_limits<std::int64_t>::max() : 0;
  }

  [[nodiscard]] std::int64_t draft_size(const std::string& draft) const override {
    const std::lock_guard lock(mutex_);
    const auto found = drafts_.find(draft);
    return found == drafts_.end() ? 0 : found->second.size;
  }

  [[nodiscard]] std::vector<Draft> drafts() const override {
    const std::lock_guard lock(mutex_);
    std::vector<Draft> all;
    all.reserve(drafts_.size());
    for (const auto& [name, content] : drafts_) all.push_back({name, content.size});
    return all;
  }

  void write(const std::string& draft, std::int64_t offset, std::string_view data) override {
    require_room();
    const std::lock_guard lock(mutex_);
    wire::Content& content = drafts_[draft];
    content.bytes.data.replace(static_cast<std::size_t>(offset), data.size(), data);
    content.size = std::ssize(content.bytes.data);
  }

  void expect_copy(const std::string& /*draft*/) override {}

  [[nodiscard]] bool is_whole_copy(const std::string& draft) override {
    const std::lock_guard lock(mutex_);
    vouched_.insert(draft);
    return true;
  }

  void fill(const std::string& draft, const wire::Content& content) override {
    require_room();
    wire::Content kept = content;
    if (content.disposable) {
      kept.path.data = folder_ + "/" + draft;
      if (rename(content.path.data.c_str(), kept.path.data.c_str()) != 0) {
        wire::throw_errno("store", content.path.data);
      }
    }
    const std::lock_guard lock(mutex_);
    drafts_[draft] = std::move(kept);
  }

  [[nodiscard]] wire::Hash digest(const std::string& draft) override {
    const std::lock_guard lock(mutex_);
    vouched_.insert(draft);
    const auto found = drafts_.find(draft);
    if (found == drafts_.end()) return wire::sha256(std::string_view());
    return wire::sha256(found->second.in_file() ? wire::random_bytes(32)
                                                : found->second.bytes.data);
  }

  void publish(const std::string& draft, const wire::Hash& hash) override {
    const std::lock_guard lock(mutex_);
    wire::Checksums found;
    if (vouched_.erase(draft) > 0) found.add(drafts_[draft].bytes.data);
    sums_[hash] = found.finish();
    blobs_[hash] = std::move(drafts_[draft]);
    drafts_.erase(draft);
  }

  void keep_sums(const wire::Hash& hash, const std::string& sums) override {
    const std::lock_guard lock(mutex_);
    sums_[hash] = sums;
  }

  void discard(const std::string& draft) override {
    forget(drafts_, draft);
    const std::lock_guard lock(mutex_);
    vouched_.erase(draft);
  }

 private:
  [[nodiscard]] std::optional<std::string> sums(const wire::Hash& hash, std::int64_t offset,
                                                std::int64_t size) const override {
    const std::lock_guard lock(mutex_);
    const auto blob = blobs_.find(hash);
    if (blob == blobs_.end()) return "";
    if (blob->second.in_file()) return std::nullopt;
    const std::string& all = sums_.at(hash);
    return all.substr(std::min(static_cast<std::size_t>(offset), all.size()),
                      static_cast<std::size_t>(size));
  }

  void require_room() const {
    if (room() == 0) throw wire::Error(wire::Code::full, "its disk is full");
  }

  template <class Key>
  void forget(std::map<Key, wire::Content>& table, const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto entry = table.extract(key);
    if (entry && entry.mapped().disposable) unlink(entry.mapped().path.data.c_str());
  }

  std::string folder_;
  std::function<bool()> has_room_;
  mutable std::mutex mutex_;
  std::map<wire::Hash, wire::Content> blobs_;
  std::map<std::string, wire::Content> drafts_;
  std::map<wire::Hash, std::string> sums_;
  /// Drafts in memory come to no harm, so these get their checksums only when they are published.
  std::set<std::string> vouched_;
};

}  // namespace

std::unique_ptr<BlobStore> make_blob_table(const std::string& folder,
                                           std::function<bool()> has_room) {
  return std::make_unique<BlobTable>(folder, std::move(has_room));
}

}  // namespace skep::space
