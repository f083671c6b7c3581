#include "client/transfer.hpp"

#include <fmt/core.h>

#include "wire/limits.hpp"

namespace skep::client {
namespace {

using wire::limits::kChunkBytes;

/// What both directions share: the requests in flight, and the one call of `done`.
class Transfer {
 protected:
  Transfer(Session& session, Progress progress, wire::Done<wire::Ok> done)
      : session_(session), progress_(std::move(progress)), done_(std::move(done)) {}

  /// Runs one step, and ends the transfer if that throws.
  template <class Reply>
  wire::Done<Reply> step(std::function<void(wire::Expected<Reply>)> action) {
    return [this, action = std::move(action)](wire::Expected<Reply> reply) {
      try {
        action(std::move(reply));
      } catch (const wire::Error& error) {
        finish(error);
      }
    };
  }

  void finish(wire::Expected<wire::Ok> outcome) {
    requests_.clear();
    session_.loop().post(
        lifetime_.bind([done = std::move(done_), outcome = std::move(outcome)] { done(outcome); }));
  }

  void reached(std::int64_t position) {
    if (position > reported_ && progress_) progress_(position - reported_);
    reported_ = std::max(reported_, position);
  }

  Session& session_;
  /// By offset.
  std::map<std::int64_t, Handle> requests_;

 private:
  Progress progress_;
  wire::Done<wire::Ok> done_;
  std::int64_t reported_ = 0;
  wire::Lifetime lifetime_;
};

class Uploader : Transfer {
 public:
  Uploader(Session& session, const wire::Upload& upload, wire::Content content, Progress progress,
           wire::Done<wire::Ok> done)
      : Transfer(session, std::move(progress), std::move(done)),
        upload_(upload),
        content_(std::move(content)) {
    offer();
  }

 private:
  void offer() {
    requests_.clear();
    requests_[kControl] = session_.ask(
        wire::BlobOffer{upload_},
        step<wire::BlobState>([this](wire::Expected<wire::BlobState> state) {
          state.failed_with(wire::Code::full) ? wait_for_room(state.error()) : resume(*state);
        }));
  }

  void resume(const wire::BlobState& state) {
    requests_.clear();
    next_ = state.have;
    reached(state.have);
    if (state.sealed) return finish(wire::Ok{});
    send_more();
  }

  void send_more() {
    while (next_ < content_.size && std::ssize(requests_) * kChunkBytes < kTransferWindow) {
      const std::int64_t offset = next_;
      next_ = std::min(offset + kChunkBytes, content_.size);
      requests_[offset] = session_.ask(
          wire::BlobWrite{upload_, offset, {content_.slice(offset, next_ - offset).read()}},
          step<wire::BlobState>([this, offset, end = next_](wire::Expected<wire::BlobState> state) {
            if (state.failed_with(wire::Code::full)) return wait_for_room(state.error());
            if (state->sealed || state->have < end) return resume(*state);
            requests_.erase(offset);
            reached(state->have);
            send_more();
          }));
    }
    if (requests_.empty()) seal();
  }

  void seal() {
    requests_[kControl] = session_.ask(
        wire::BlobSeal{upload_},
        step<wire::BlobState>([this](wire::Expected<wire::BlobState> state) {
          if (state.failed_with(wire::Code::full)) return wait_for_room(state.error());
          // One mismatch may be a draft that a power cut damaged. A second is the file's doing.
          if (!state->sealed && ++mismatches_ == 2) {
            throw wire::Error(wire::Code::failed, fmt::format("{} changed while it was being sent",
                                                              wire::printable(content_.path.data)));
          }
          resume(*state);
        }));
  }

  void wait_for_room(const wire::Error& refusal) {
    requests_.clear();
    requests_[kControl] = session_.wait_for_room(refusal, [this] { offer(); });
  }

  static constexpr std::int64_t kControl = -1;

  wire::Upload upload_;
  wire::Content content_;
  std::int64_t next_ = 0;
  int mismatches_ = 0;
};

class Downloader : Transfer {
 public:
  Downloader(Session& session, wire::Piece piece, space::BlobStore& store, std::string draft,
             Progress progress, wire::Done<wire::Ok> done)
      : Transfer(session, std::move(progress), std::move(done)),
        piece_(std::move(piece)),
        store_(store),
        draft_(std::move(draft)),
        written_(std::min(store.draft_size(draft_), piece_.size)),
        next_(written_) {
    ask_more();
  }

 private:
  void ask_more() {
    reached(written_);
    if (written_ == piece_.size) return finish(wire::Ok{});
    while (next_ < piece_.size && next_ - written_ < kTransferWindow) {
      const std::int64_t offset = next_;
      const std::int64_t size = std::min(kChunkBytes, piece_.size - offset);
      next_ += size;
      requests_[offset] = session_.ask(
          wire::BlobRead{*piece_.blob, piece_.offset + offset, size},
          step<wire::BlobData>([this, offset, size](wire::Expected<wire::BlobData> chunk) {
            if (std::ssize(chunk->data.bytes()) != size)
              throw wire::BadInput("a chunk is cut short");
            requests_.erase(offset);
            early_[offset] = chunk->data;
            write_in_order();
            ask_more();
          }));
    }
  }

  /// A draft has no holes, so its size alone says where to resume.
  void write_in_order() {
    while (const auto chunk = early_.extract(written_)) {
      store_.write(draft_, written_, chunk.mapped().bytes());
      written_ += std::ssize(chunk.mapped().bytes());
    }
  }

  wire::Piece piece_;
  space::BlobStore& store_;
  std::string draft_;
  std::int64_t written_;
  std::int64_t next_;
  std::map<std::int64_t, wire::Chunk> early_;
};

}  // namespace

Handle upload(Session& session, const wire::Upload& upload, wire::Content content,
              Progress progress, wire::Done<wire::Ok> done) {
  return std::make_shared<Uploader>(session, upload, std::move(content), std::move(progress),
                                    std::move(done));
}

Handle check_stored(wire::Loop& loop, space::BlobStore& store, const wire::Hash& name,
                    std::int64_t offset, std::int64_t size,
                    wire::Done<std::optional<wire::Content>> done) {
  const auto lifetime = std::make_shared<wire::Lifetime>();
  auto quick = wire::attempt([&] { return store.sound_at_a_glance(name, offset, size); });
  if (quick && !*quick) {
    loop.offload<std::optional<wire::Content>>(
        [=, &store] { return store.sound(name, offset, size); }, lifetime->bind(std::move(done)));
  } else {
    loop.post(lifetime->bind([quick = std::move(quick), done = std::move(done)] { done(quick); }));
  }
  return lifetime;
}

Handle download(Session& session, const wire::Piece& piece, space::BlobStore& store,
                std::string draft, Progress progress, wire::Done<wire::Ok> done) {
  return std::make_shared<Downloader>(session, piece, store, std::move(draft), std::move(progress),
                                      std::move(done));
}

}  // namespace skep::client
