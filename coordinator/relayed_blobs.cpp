#include "coordinator/relayed_blobs.hpp"

namespace skep::coordinator {
namespace {

/// Past either of these, all is let go. What is still needed comes again from the device's cache.
constexpr std::int64_t kMostKeptBytes = std::int64_t{2} << 30;
constexpr wire::Duration kLongestKept = std::chrono::minutes(30);

}  // namespace

RelayedBlobs::RelayedBlobs(client::Grid& grid, client::Blobs& blobs)
    : grid_(grid),
      blobs_(blobs),
      server_(blobs.local_server().value()),
      pin_{grid.loop().random()},
      pinned_(grid.loop().now()) {}

RelayedBlobs::~RelayedBlobs() { grid_.at(server_).commit({.unpin = {pin_}}); }

std::optional<wire::Piece> RelayedBlobs::local_form(const wire::Piece& piece) const {
  if (!piece.blob || piece.blob->server == server_) return piece;
  if (wholes_.contains(piece.blob->hash)) {
    wire::Piece local = piece;
    local.blob->server = server_;
    return local;
  }
  const auto range = ranges_.find({piece.blob->hash, piece.offset, piece.size});
  return range == ranges_.end() ? std::nullopt : std::optional(range->second);
}

std::vector<wire::Piece> RelayedBlobs::missing(const std::vector<wire::Piece>& pieces) const {
  std::vector<wire::Piece> absent;
  std::ranges::copy_if(pieces, std::back_inserter(absent),
                       [this](const wire::Piece& piece) { return !local_form(piece); });
  return absent;
}

client::Handle RelayedBlobs::fetch_ahead(const std::vector<wire::Piece>& pieces) {
  std::vector<wire::Piece> absent = missing(pieces);
  return absent.empty()
             ? nullptr
             : blobs_.prefetch(std::move(absent), [](const auto& /*`bring` will ask again*/) {});
}

bool RelayedBlobs::localise(std::vector<wire::Piece>& pieces) {
  if (grid_.loop().now() - pinned_ > kLongestKept && !storing_) make_room();
  if (!missing(pieces).empty()) return false;
  for (wire::Piece& piece : pieces) piece = local_form(piece).value();
  return true;
}

void RelayedBlobs::make_room() {
  grid_.at(server_).commit({.unpin = {std::exchange(pin_, wire::PinId{grid_.loop().random()})}});
  pinned_ = grid_.loop().now();
  bytes_ = 0;
  ranges_.clear();
  wholes_.clear();
}

void RelayedBlobs::bring(const std::vector<wire::Piece>& pieces, wire::Done<wire::Ok> done) {
  if (bytes_ > kMostKeptBytes) make_room();
  const std::vector<wire::Piece> absent = missing(pieces);
  const auto stored = [this, absent, done](wire::Expected<std::vector<wire::Piece>> local) {
    const auto tell = done;
    for (std::size_t i = 0; local && i < absent.size(); ++i) {
      ranges_[{absent[i].blob->hash, absent[i].offset, absent[i].size}] = (*local)[i];
      bytes_ += absent[i].size;
    }
    fetching_ = storing_ = nullptr;
    local ? tell(wire::Ok{}) : tell(local.error());
  };
  fetching_ =
      blobs_.fetch(absent, [this, stored](wire::Expected<std::vector<wire::Content>> contents) {
        if (!contents) return decltype(stored)(stored)(contents.error());
        storing_ = blobs_.store(server_, std::move(*contents), pin_, stored);
      });
}

void RelayedBlobs::keep(const wire::BlobRef& blob) {
  if (bytes_ > kMostKeptBytes || !wholes_.insert(blob.hash).second) return;
  bytes_ += blob.size;
  grid_.at(server_).call(wire::BlobOffer{{blob, pin_}},
                         [](const auto& /*it is only to pin it*/) {});
}

}  // namespace skep::coordinator
