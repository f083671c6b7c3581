#include "client/cache_keeper.hpp"

#include <algorithm>
#include <utility>

#include "client/shapes.hpp"
#include "space/blob_news.hpp"

namespace skep::client {
namespace {

constexpr std::size_t kBlobsPerQuestion = 8192;
/// A large cache is gone through less often.
constexpr wire::Duration kRestPerBlob = std::chrono::milliseconds(1);

}  // namespace

CacheKeeper::CacheKeeper(Grid& grid, BlobCache& cache, wire::ServerId server)
    : grid_(grid),
      cache_(cache),
      server_(server),
      rest_(grid.loop()),
      mirror_(mirror(grid.at(server), space::kBlobNewsSpace,
                     [this](const Entries& news) { hear(news); })) {}

void CacheKeeper::hear(const Entries& news) {
  auto before = std::exchange(sending_, {});
  for (const space::Wanted& wanted : bodies_of<space::Wanted>(news)) {
    wire::Upload upload{{.size = wanted.size, .server = server_},
                        wire::PinId{grid_.loop().random()}};
    if (!wire::from_hex(wanted.hash, upload.blob.hash)) continue;
    const auto sent = [this, pin = upload.pin](const wire::Expected<wire::Ok>& /*outcome*/) {
      grid_.at(server_).commit({.unpin = {pin}});
    };
    sending_[wanted.hash] =
        before[wanted.hash] ? before[wanted.hash] : cache_.send_back(upload, sent);
  }
  census_due_ = true;
  if (!census_ && !rest_.running()) take_census();
}

void CacheKeeper::take_census() {
  if (!std::exchange(census_due_, false)) return;
  std::vector<wire::Hash> blobs = cache_.blobs_of(server_);
  rest_.start(std::ssize(blobs) * kRestPerBlob, [this] {
    if (!census_) take_census();
  });
  ask_about(std::move(blobs), {});
}

void CacheKeeper::ask_about(std::vector<wire::Hash> blobs, std::vector<wire::Hash> gone) {
  if (blobs.empty()) {
    census_ = nullptr;
    std::ranges::sort(gone);
    cache_.forget(gone);
    if (!rest_.running()) take_census();
    return;
  }
  const std::size_t rest = blobs.size() - std::min(blobs.size(), kBlobsPerQuestion);
  const wire::BlobCensus question{{std::string(wire::bytes_of(std::span(blobs).subspan(rest)))}};
  census_ = grid_.at(server_).ask(
      question, [this, rest, blobs = std::move(blobs),
                 gone = std::move(gone)](wire::Expected<wire::BlobData> kept) mutable {
        for (std::size_t i = 0;
             kept && i < std::min(kept->data.bytes().size(), blobs.size() - rest); ++i) {
          if (kept->data.bytes()[i] == 0) gone.push_back(blobs[rest + i]);
        }
        blobs.resize(rest);
        ask_about(std::move(blobs), std::move(gone));
      });
}

}  // namespace skep::client
