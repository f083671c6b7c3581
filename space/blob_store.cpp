#include "space/blob_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "wire/checksums.hpp"
#include "wire/expected.hpp"
#include "wire/keys.hpp"
#include "wire/limits.hpp"
#include "wire/log.hpp"

namespace skep::space {
namespace {

using wire::Checksums;

/// The check of an unchanged file holds for a second, or for fifty times as long as it took.
constexpr auto kShortestTrust = std::chrono::seconds(1);
constexpr int kTrustPerEffort = 50;
constexpr std::size_t kMostRemembered = 4096;

/// The blocks that a range touches.
struct BlockRange {
  BlockRange(const wire::Content& blob, std::int64_t offset, std::int64_t size)
      : first(offset / Checksums::kBlockBytes),
        end((offset + size + Checksums::kBlockBytes - 1) / Checksums::kBlockBytes),
        start(first * Checksums::kBlockBytes),
        stop(std::min(end * Checksums::kBlockBytes, blob.size)) {}

  [[nodiscard]] std::int64_t sums_offset() const { return first * Checksums::kSumBytes; }
  [[nodiscard]] std::int64_t sums_size() const { return (end - first) * Checksums::kSumBytes; }

  std::int64_t first;
  std::int64_t end;
  /// The same in bytes.
  std::int64_t start;
  std::int64_t stop;
};

bool lies_within(const std::optional<wire::Content>& blob, std::int64_t offset, std::int64_t size) {
  return blob && offset >= 0 && size >= 0 && size <= blob->size - offset;
}

}  // namespace

Digest digest_of(const wire::Content& content) {
  wire::Sha256 hasher;
  Checksums sums;
  content.read_chunks([&](std::string_view chunk) {
    hasher.add(chunk);
    sums.add(chunk);
  });
  return {hasher.finish(), sums.finish()};
}

std::optional<wire::Content> BlobStore::sound(const wire::Hash& hash, std::int64_t offset,
                                              std::int64_t size) {
  if (auto range = matching(hash, offset, size, INT64_MAX)) return range;
  return examine(hash) ? matching(hash, offset, size, INT64_MAX) : std::nullopt;
}

bool BlobStore::is_sound(const wire::Hash& hash) {
  const std::optional<wire::Content> blob = find(hash);
  if (!blob) return false;
  // A file that is cut at the end of a block matches its first sums, and has more.
  const std::int64_t end = BlockRange(*blob, 0, blob->size).sums_size();
  if (!sums(hash, end, 1).value_or("").empty() || blob->size == 0) return examine(hash);
  return sound(hash, 0, blob->size).has_value();
}

std::optional<wire::Content> BlobStore::sound_at_a_glance(const wire::Hash& hash,
                                                          std::int64_t offset, std::int64_t size) {
  return matching(hash, offset, size, wire::limits::kChunkBytes);
}

std::optional<std::string> BlobStore::read_sound(const wire::Hash& hash, std::int64_t offset,
                                                 std::int64_t size) const {
  const std::optional<wire::Content> blob = find(hash);
  if (!lies_within(blob, offset, size)) return std::nullopt;
  const BlockRange blocks(*blob, offset, size);
  const auto expected = sums(hash, blocks.sums_offset(), blocks.sums_size());
  Checksums found;
  const auto take = [&](std::int64_t from, std::int64_t to) {
    std::string bytes = from < to ? blob->slice(from, to - from).read() : "";
    found.add(bytes);
    return bytes;
  };
  auto data = wire::attempt([&] {
    take(blocks.start, offset);
    std::string wanted = take(offset, offset + size);
    take(offset + size, blocks.stop);
    return wanted;
  });
  if (!data || (expected && found.finish() != *expected)) return std::nullopt;
  return std::move(*data);
}

std::optional<wire::Content> BlobStore::matching(const wire::Hash& hash, std::int64_t offset,
                                                 std::int64_t size, std::int64_t most_to_read) {
  const std::optional<wire::Content> blob = find(hash);
  if (!lies_within(blob, offset, size)) return std::nullopt;
  const BlockRange blocks(*blob, offset, size);
  if (was_checked(hash, blob->version, blocks.first, blocks.end)) return blob->slice(offset, size);
  if (!sums(hash, 0, 0)) {
    blob->require_unchanged();
    return blob->slice(offset, size);
  }
  if (size > most_to_read) return std::nullopt;

  const Clock::time_point began = Clock::now();
  auto found = wire::attempt([&] {
    Checksums fresh;
    blob->slice(blocks.start, blocks.stop - blocks.start).read_chunks([&](std::string_view chunk) {
      fresh.add(chunk);
    });
    return fresh.finish();
  });
  if (!found || *found != sums(hash, blocks.sums_offset(), blocks.sums_size())) return std::nullopt;
  note_checked(hash, blob->version, blocks.first, blocks.end, Clock::now() - began);
  return blob->slice(offset, size);
}

bool BlobStore::was_checked(const wire::Hash& hash, wire::FileVersion version, std::int64_t first,
                            std::int64_t end) {
  const std::lock_guard lock(checked_mutex_);
  const auto known = checked_.find(hash);
  return known != checked_.end() && known->second.version == version &&
         Clock::now() < known->second.until && known->second.blocks.next_missing(first) >= end;
}

void BlobStore::note_checked(const wire::Hash& hash, wire::FileVersion version, std::int64_t first,
                             std::int64_t end, Clock::duration took) {
  if (version == wire::FileVersion::unknown) return;
  const std::lock_guard lock(checked_mutex_);
  if (checked_.size() >= kMostRemembered) checked_.clear();
  Checked& known = checked_[hash];
  const Clock::time_point now = Clock::now();
  if (known.version != version || now >= known.until)
    known = {.version = version, .until = now + kShortestTrust};
  known.until = std::max(known.until, now + kTrustPerEffort * took);
  known.blocks.insert(first, end);
}

bool BlobStore::examine(const wire::Hash& hash) {
  const std::optional<wire::Content> blob = find(hash);
  if (!blob) return false;
  auto digest = wire::attempt([&] { return digest_of(*blob); });
  if (digest && digest->hash == hash) {
    keep_sums(hash, digest->sums);
    return true;
  }
  // Another process may have removed it meanwhile, or put a sound copy in its place.
  const std::optional<wire::Content> now = find(hash);
  if (!now || now->version != blob->version) return examine(hash);
  // Other failures, such as a lack of descriptors, say nothing about the blob.
  if (!digest && !digest.failed_with(wire::Code::damaged)) throw wire::Error(digest.error());
  // With no checksums it may be a cached range, which its name could never vouch for.
  if (sums(hash, 0, 1) != "")
    wire::log_warning(fmt::format("{} is damaged, and is dropped",
                                  blob->in_file() ? blob->path.data : wire::to_hex(hash)));
  remove(hash);
  return false;
}

}  // namespace skep::space
