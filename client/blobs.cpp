#include "client/blobs.hpp"

#include <fmt/core.h>

#include "wire/file.hpp"

namespace skep::client {
namespace {

constexpr wire::Duration kWariness = std::chrono::minutes(10);
constexpr std::int64_t kMostBytesCopied = 256 << 20;

/// Calls `done` soon, unless the handle is dropped first.
template <class T>
Handle soon(wire::Loop& loop, wire::Expected<T> outcome, wire::Done<T> done) {
  const auto lifetime = std::make_shared<wire::Lifetime>();
  loop.post(lifetime->bind([outcome = std::move(outcome), done = std::move(done)]() mutable {
    done(std::move(outcome));
  }));
  return lifetime;
}

/// A fetch, and its turn at the cache.
struct Fetching {
  Handle turn;
  Handle convoy;
};

/// Moves a list of items, several at a time, and gives their outcomes in order.
template <class Item, class Outcome>
class Convoy {
 public:
  using Mover = std::function<Handle(const Item&, wire::Done<Outcome>)>;

  Convoy(wire::Loop& loop, std::vector<Item> items, Mover mover,
         wire::Done<std::vector<Outcome>> done)
      : items_(std::move(items)),
        outcomes_(items_.size()),
        mover_(std::move(mover)),
        done_(std::move(done)) {
    if (items_.empty()) handles_.push_back(soon<std::vector<Outcome>>(loop, outcomes_, done_));
    start_more();
  }

  ~Convoy() {
    if constexpr (std::same_as<Item, wire::Content>) dispose(items_);
  }

 private:
  /// In bytes in flight. Even the smallest item counts for something, which bounds their number.
  static constexpr std::int64_t kBudget = 3 * kTransferWindow;
  static std::int64_t weight(const Item& item) {
    return std::clamp(item.size, kBudget / 64, kTransferWindow);
  }

  void start_more() {
    while (started_ < items_.size() && load_ < kBudget) {
      const std::size_t index = started_++;
      load_ += weight(items_[index]);
      handles_.push_back(mover_(items_[index], [this, index](wire::Expected<Outcome> outcome) {
        arrive(index, std::move(outcome));
      }));
    }
  }

  void arrive(std::size_t index, wire::Expected<Outcome> outcome) {
    if (!outcome) {
      handles_.clear();
      return std::exchange(done_, nullptr)(outcome.error());
    }
    outcomes_[index] = std::move(*outcome);
    load_ -= weight(items_[index]);
    if (++arrived_ < items_.size()) return start_more();
    std::exchange(done_, nullptr)(std::move(outcomes_));
  }

  std::vector<Item> items_;
  std::vector<Outcome> outcomes_;
  Mover mover_;
  wire::Done<std::vector<Outcome>> done_;
  std::vector<Handle> handles_;
  std::size_t started_ = 0;
  std::size_t arrived_ = 0;
  std::int64_t load_ = 0;
};

}  // namespace

/// Makes one blob: through the server's own folder if that is at hand, else over the link.
class Blobs::Sender {
 public:
  Sender(Blobs& owner, wire::ServerId server, wire::PinId pin, wire::Content content,
         Progress progress, wire::Done<wire::Piece> done)
      : owner_(owner),
        upload_{{.size = content.size, .server = server}, pin},
        content_(std::move(content)),
        progress_(std::move(progress)),
        done_(std::move(done)) {
    if (owner_.local_.store != nullptr && owner_.local_.server == server) {
      copy_in();
    } else {
      send();
    }
  }

 private:
  /// Shared with the work that runs off the loop, so that whichever ends last clears up.
  struct Draft {
    std::shared_ptr<space::BlobStore> store;
    std::string name;
    ~Draft() { store->discard(name); }
  };

  void send() {
    const auto hashed = [this](wire::Expected<space::Digest> digest) {
      if (!digest) return finish(digest.error());
      upload_.blob.hash = digest->hash;
      step_ = upload(owner_.grid_.bulk(upload_.blob.server), upload_, content_, progress_,
                     [this, sums = std::move(digest->sums)](wire::Expected<wire::Ok> sent) {
                       if (sent && content_.disposable)
                         owner_.cache_.adopt(upload_.blob, content_, sums);
                       finish(std::move(sent));
                     });
    };
    owner_.grid_.loop().offload<space::Digest>(
        [content = content_] { return space::digest_of(content); }, lifetime_.bind(hashed));
  }

  void copy_in() {
    const std::shared_ptr<Draft> draft(
        new Draft{owner_.local_.store, fmt::format("local-{}", owner_.grid_.loop().random())});
    const auto fill = [draft, content = content_] {
      if (!content.disposable && draft->store->room() - space::kBlobReserveBytes < content.size) {
        throw wire::Error(wire::Code::full, fmt::format("the server's disk has no room for {}",
                                                        wire::format_size(content.size)));
      }
      draft->store->fill(draft->name, content);
      return draft->store->digest(draft->name);
    };
    const auto filled = [this, draft](wire::Expected<wire::Hash> hash) {
      if (!hash) return finish(hash.error());
      upload_.blob.hash = *hash;
      if (progress_) progress_(content_.size);
      // The pin comes first, or the server could take the new file for litter.
      step_ =
          owner_.grid_.at(upload_.blob.server)
              .ask(wire::BlobOffer{upload_}, [this, draft](wire::Expected<wire::BlobState> state) {
                if (!state) return finish(state.error());
                state->sealed ? finish(wire::Ok{}) : publish(draft);
              });
    };
    owner_.grid_.loop().offload<wire::Hash>(fill, lifetime_.bind(filled));
  }

  void publish(const std::shared_ptr<Draft>& draft) {
    owner_.grid_.loop().offload<wire::Ok>(
        [draft, hash = upload_.blob.hash] {
          draft->store->publish(draft->name, hash);
          return wire::Ok{};
        },
        lifetime_.bind([this](wire::Expected<wire::Ok> stored) { finish(std::move(stored)); }));
  }

  void finish(wire::Expected<wire::Ok> outcome) {
    const wire::Done<wire::Piece> done = std::move(done_);
    outcome ? done(wire::Piece::of(upload_.blob)) : done(outcome.error());
  }

  Blobs& owner_;
  wire::Upload upload_;
  wire::Content content_;
  Progress progress_;
  wire::Done<wire::Piece> done_;
  Handle step_;
  wire::Lifetime lifetime_;
};

/// Checks a piece where it lies, in the folder of this device's own server.
class Blobs::InPlace {
 public:
  InPlace(Blobs& owner, wire::Piece piece, wire::Done<wire::Content> done)
      : owner_(owner), piece_(std::move(piece)), done_(std::move(done)) {
    check();
  }

 private:
  /// Each time, the server has said that it has the blob.
  static constexpr int kMostChecks = 5;

  void check() {
    step_ =
        check_stored(owner_.grid_.loop(), *owner_.local_.store, piece_.blob->hash, piece_.offset,
                     piece_.size, [this](wire::Expected<std::optional<wire::Content>> content) {
                       if (!content) return std::exchange(done_, nullptr)(content.error());
                       if (*content) return std::exchange(done_, nullptr)(std::move(**content));
                       wait_for_mending();
                     });
  }

  /// The server answers a read of a lost blob once a device has sent it a copy.
  void wait_for_mending() {
    step_ = owner_.grid_.at(owner_.local_.server)
                .ask(wire::BlobRead{*piece_.blob, piece_.offset, 1},
                     [this](const wire::Expected<wire::BlobData>& data) {
                       if (data && ++checks_ < kMostChecks) return check();
                       std::exchange(done_, nullptr)(
                           data ? wire::Error(wire::Code::missing_blob,
                                              "the server's disk damages what is stored on it")
                                : data.error());
                     });
  }

  Blobs& owner_;
  wire::Piece piece_;
  wire::Done<wire::Content> done_;
  int checks_ = 0;
  Handle step_;
};

/// Fetches pieces and reads them into memory, until they have stayed intact for as long as that
/// takes.
class Blobs::Copier {
 public:
  using Contents = std::vector<wire::Content>;

  Copier(Blobs& owner, std::vector<wire::Piece> pieces, wire::Done<Contents> done,
         Progress progress)
      : owner_(owner), pieces_(std::move(pieces)), done_(std::move(done)) {
    fetch(std::move(progress));
  }

 private:
  void fetch(Progress progress) {
    fetched_ = owner_.fetch_all(
        pieces_,
        [this](wire::Expected<Contents> files) {
          if (!files) return std::exchange(done_, nullptr)(files.error());
          copy(*files);
        },
        std::move(progress));
  }

  void copy(const Contents& files) {
    const auto read = [files] {
      Contents copies;
      for (const wire::Content& file : files) copies.push_back(wire::Content::of(file.read()));
      return copies;
    };
    owner_.grid_.loop().offload<Contents>(
        read, lifetime_.bind([this, files](wire::Expected<Contents> copies) {
          copies_.emplace(std::move(copies));
          confirmed_ = owner_.confirm(pieces_, files, [this](bool intact) {
            if (!intact) return fetch({});
            std::exchange(done_, nullptr)(std::move(*copies_));
          });
        }));
  }

  Blobs& owner_;
  std::vector<wire::Piece> pieces_;
  wire::Done<Contents> done_;
  std::optional<wire::Expected<Contents>> copies_;
  Handle fetched_;
  Handle confirmed_;
  wire::Lifetime lifetime_;
};

Handle Blobs::store_blob(wire::ServerId server, const wire::Content& content, wire::PinId pin,
                         wire::Done<wire::Piece> done, Progress progress) {
  return std::make_shared<Sender>(*this, server, pin, content, std::move(progress),
                                  std::move(done));
}

Handle Blobs::store(wire::ServerId server, std::vector<wire::Content> contents, wire::PinId pin,
                    wire::Done<std::vector<wire::Piece>> done, Progress progress) {
  const auto send_one = [=, this](const wire::Content& content,
                                  wire::Done<wire::Piece> sent) -> Handle {
    if (content.size > wire::kInlineBytes) {
      return store_blob(server, content, pin, std::move(sent), progress);
    }
    if (progress) progress(content.size);
    return soon(grid_.loop(), wire::attempt([&] { return wire::Piece::of(content.read()); }),
                std::move(sent));
  };
  return std::make_shared<Convoy<wire::Content, wire::Piece>>(grid_.loop(), std::move(contents),
                                                              send_one, std::move(done));
}

bool Blobs::is_in_place(const wire::BlobRef& blob) const {
  return local_.store != nullptr && local_.server == blob.server;
}

CacheTurns::Needs Blobs::needs_of(const std::vector<wire::Piece>& pieces) const {
  CacheTurns::Needs needs;
  for (const wire::Piece& piece : pieces) {
    if (piece.blob && piece.size > 0 && !is_in_place(*piece.blob)) cache_.add_need(piece, needs);
  }
  return needs;
}

Handle Blobs::fetch(std::vector<wire::Piece> pieces, wire::Done<std::vector<wire::Content>> done,
                    Progress progress) {
  CacheTurns::Needs needs = needs_of(pieces);
  std::int64_t bytes = 0;
  for (const wire::Piece& piece : pieces) bytes += piece.size;
  auto start = [this, bytes, pieces = std::move(pieces), done = std::move(done),
                progress = std::move(progress)]() -> Handle {
    if (grid_.loop().now() < wary_until_ && bytes <= kMostBytesCopied)
      return std::make_shared<Copier>(*this, pieces, done, progress);
    return fetch_all(pieces, done, progress);
  };
  if (needs.empty()) return start();
  const auto fetching = std::make_shared<Fetching>();
  fetching->turn = turns_.take(std::move(needs), [&convoy = fetching->convoy,
                                                  start = std::move(start)] { convoy = start(); });
  return fetching;
}

Handle Blobs::prefetch(std::vector<wire::Piece> pieces, wire::Done<std::vector<wire::Content>> done,
                       Progress progress) {
  const auto fetching = std::make_shared<Fetching>();
  fetching->turn = turns_.borrow(needs_of(pieces), [&all = *fetching] { all = {}; });
  if (fetching->turn)
    fetching->convoy = fetch_all(std::move(pieces), std::move(done), std::move(progress));
  return fetching;
}

Handle Blobs::confirm(const std::vector<wire::Piece>& pieces,
                      const std::vector<wire::Content>& contents,
                      std::function<void(bool intact)> done) {
  std::vector<wire::Piece> on_disk;
  std::vector<wire::Content> used;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (!contents[i].in_file()) continue;
    on_disk.push_back(pieces[i]);
    used.push_back(contents[i]);
  }
  // A copy that was damaged meanwhile is dropped by this fetch, so it comes back as another
  // version.
  return fetch_all(std::move(on_disk),
                   [this, used = std::move(used),
                    done = std::move(done)](wire::Expected<std::vector<wire::Content>> now) {
                     const bool intact =
                         now && std::ranges::equal(*now, used, {}, &wire::Content::version,
                                                   &wire::Content::version);
                     if (!intact) wary_until_ = grid_.loop().now() + kWariness;
                     done(intact);
                   },
                   {});
}

Handle Blobs::fetch_all(std::vector<wire::Piece> pieces,
                        wire::Done<std::vector<wire::Content>> done, Progress progress) {
  return std::make_shared<Convoy<wire::Piece, wire::Content>>(
      grid_.loop(), std::move(pieces),
      [this, progress = std::move(progress)](const wire::Piece& piece,
                                             wire::Done<wire::Content> fetched) {
        return fetch_one(piece, progress, std::move(fetched));
      },
      std::move(done));
}

Handle Blobs::fetch_one(const wire::Piece& piece, const Progress& progress,
                        wire::Done<wire::Content> done) {
  const bool stored = piece.blob && piece.size > 0;
  if (stored && !is_in_place(*piece.blob)) return cache_.fetch(piece, progress, std::move(done));
  if (progress) progress(piece.size);
  if (stored) return std::make_shared<InPlace>(*this, piece, std::move(done));
  return soon<wire::Content>(grid_.loop(), wire::Content::of(piece.bytes.data), std::move(done));
}

void dispose(const std::vector<wire::Content>& contents) {
  for (const wire::Content& content : contents) {
    if (content.disposable) wire::remove_tree(content.path.data);
  }
}

}  // namespace skep::client
