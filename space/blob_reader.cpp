#include "space/blob_reader.hpp"

#include <fmt/format.h>

#include "wire/limits.hpp"
#include "wire/log.hpp"

namespace skep::space {
namespace {

/// A copy may be put in place by another process, which tells nobody. So lost blobs are looked for:
/// often while reads wait, and otherwise seldom.
constexpr wire::Duration kEagerReview = std::chrono::milliseconds(50);
constexpr wire::Duration kIdleReview = std::chrono::seconds(10);

wire::Error never_had(const wire::BlobRef& blob) {
  return {wire::Code::missing_blob,
          fmt::format("the server has no blob {}", wire::to_hex(blob.hash))};
}

wire::Error beyond_mending(const Wanted& blob) {
  return {wire::Code::missing_blob,
          fmt::format("the server's copy of blobs/{} ({}) is damaged or missing, and no device "
                      "that is online has another; post the job again, with its files",
                      blob.hash, wire::format_size(blob.size))};
}

}  // namespace

std::optional<wire::BlobData> BlobReader::read(const wire::BlobRead& request) const {
  if (request.size > wire::limits::kChunkBytes) throw wire::BadInput("a chunk is too long");
  const wire::Piece range = wire::Piece::of(request.blob).slice(request.offset, request.size);
  std::optional<std::string> data = store_.read_sound(request.blob.hash, range.offset, range.size);
  return data ? std::optional(wire::BlobData{std::move(*data)}) : std::nullopt;
}

void BlobReader::read_slowly(const wire::BlobRead& request, wire::Done<wire::BlobData> done) {
  examine(request.blob.hash, [this, request, done = std::move(done)] {
    if (std::optional<wire::BlobData> data = read(request)) return done(std::move(*data));
    const std::optional<wire::Content> kept = store_.find(request.blob.hash);
    if (!table_.refers_to(request.blob.hash) || (kept && kept->size != request.blob.size))
      return done(never_had(request.blob));
    wait_for_copy(request, done);
  });
}

void BlobReader::examine(const wire::Hash& hash, std::function<void()> done) {
  auto& waiting = examining_[hash];
  waiting.push_back(std::move(done));
  if (waiting.size() > 1) return;
  loop_.offload<bool>([&store = store_, hash] { return store.is_sound(hash); },
                      lifetime_.bind([this, hash](const wire::Expected<bool>& /*sound*/) {
                        const auto waiters = examining_.extract(hash);
                        for (const auto& waiter : waiters.mapped()) waiter();
                      }));
}

void BlobReader::wait_for_copy(const wire::BlobRead& request, wire::Done<wire::BlobData> done) {
  const Wanted blob{wire::to_hex(request.blob.hash), request.blob.size};
  const auto [lost, fresh] =
      lost_.try_emplace(request.blob.hash, Lost{blob, loop_.now() + kPatience});
  lost->second.reads.emplace_back(request, std::move(done));
  timer_.start(kEagerReview, [this] { review_lost(); });
  if (!fresh) return;
  wire::log_warning(fmt::format("blob {} is lost; asking the devices for a copy", blob.hash));
  announce_(blob, true);
}

void BlobReader::note_upload(const wire::Hash& hash) {
  if (const auto lost = lost_.find(hash); lost != lost_.end())
    lost->second.deadline = loop_.now() + kPatience;
}

void BlobReader::review_lost() {
  bool reads_wait = false;
  for (auto next = lost_.begin(); next != lost_.end();) {
    const auto current = next++;
    auto& [hash, lost] = *current;
    const bool back = store_.find(hash).has_value();
    if (back || !table_.refers_to(hash)) {
      if (back) wire::log_info(fmt::format("blob {} is mended", lost.blob.hash));
      for (auto& [request, done] : lost.reads) read_slowly(request, std::move(done));
      announce_(lost.blob, false);
      lost_.erase(current);
    } else if (loop_.now() >= lost.deadline) {
      for (const auto& [request, done] : std::exchange(lost.reads, {}))
        done(beyond_mending(lost.blob));
    } else {
      reads_wait = reads_wait || !lost.reads.empty();
    }
  }
  if (!lost_.empty())
    timer_.start(reads_wait ? kEagerReview : kIdleReview, [this] { review_lost(); });
}

}  // namespace skep::space
