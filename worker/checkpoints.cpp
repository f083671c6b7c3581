#include "worker/checkpoints.hpp"

#include <fmt/core.h>

namespace skep::worker {
namespace {

/// A blob is checked against its own name whenever it is fetched.
std::string checksum_of(const wire::Piece& state) {
  return wire::to_hex(state.blob ? state.blob->hash : wire::sha256(state.bytes.data));
}

}  // namespace

Checkpoints::Checkpoints(client::Grid& grid, client::Blobs& blobs, client::Run run,
                         client::Checkpoint mine)
    : grid_(grid), blobs_(blobs), run_(std::move(run)), mine_(std::move(mine)) {
  mine_.server = run_.work;
}

Checkpoints::~Checkpoints() {
  client::dispose(next_);
  if (!current_.empty()) grid_.at(run_.results).commit({.unpin = {pin_}});
}

std::string Checkpoints::key() const {
  return "checkpoint." + client::task_key(mine_.stage, mine_.task);
}

std::optional<wire::Change> Checkpoints::removal() const {
  if (version_ == wire::TupleId::none) return std::nullopt;
  return wire::Remove{run_.job_space(), key()};
}

bool Checkpoints::is_later(const client::Checkpoint& other) const {
  return other.server == mine_.server ? other.attempt > mine_.attempt
                                      : other.server == run_.results;
}

void Checkpoints::read(std::function<void(std::optional<client::Checkpoint>)> then) {
  step_ = grid_.at(run_.results)
              .ask(client::read_key(run_.job_space(), key()),
                   [this, then = std::move(then)](wire::Expected<wire::Page> page) {
                     const bool found = page && !page->entries.empty();
                     version_ = found ? page->entries.front().id : wire::TupleId::none;
                     auto other =
                         found ? client::body_of<client::Checkpoint>(page->entries.front().tuple)
                               : std::nullopt;
                     overtaken_ = other && is_later(*other);
                     then(std::move(other));
                   });
}

void Checkpoints::load(std::function<void(std::optional<wire::Piece>)> done) {
  const auto start_over = [this, done](std::string_view why) {
    wire::log_warning(fmt::format(
        "job {}: a task starts over, because its checkpoint is unusable: {}", run_.job, why));
    done(std::nullopt);
  };
  read([=, this](const std::optional<client::Checkpoint>& saved) {
    if (!saved) return done(std::nullopt);
    if (checksum_of(saved->state) != saved->checksum)
      return start_over("it does not match its checksum");
    step_ = blobs_.fetch({saved->state},
                         [=, this](const wire::Expected<std::vector<wire::Content>>& state) {
                           // Its room in the cache is asked for again, with that of the task's
                           // inputs.
                           step_ = nullptr;
                           if (!state) return start_over(state.error().what());
                           done(saved->state);
                         });
  });
}

void Checkpoints::save(wire::Content state) {
  client::dispose(std::exchange(next_, {std::move(state)}));
  if (current_.empty()) start_saving();
}

void Checkpoints::when_saved(std::function<void()> done) {
  if (current_.empty()) return done();
  on_saved_ = std::move(done);
}

void Checkpoints::start_saving() {
  if (overtaken_) return client::dispose(std::exchange(next_, {}));
  current_ = std::exchange(next_, {});
  pin_ = wire::PinId{grid_.loop().random()};
  step_ = blobs_.store(run_.results, current_, pin_,
                       [this](wire::Expected<std::vector<wire::Piece>> pieces) {
                         if (!pieces) return saved();  // The last one stays good.
                         mine_.state = pieces->front();
                         mine_.checksum = checksum_of(mine_.state);
                         ++mine_.sequence;
                         write();
                       });
}

void Checkpoints::write() {
  wire::Batch batch{.guards = {wire::HasVersion{run_.job_space(), key(), version_},
                               // This holds only while the run lasts.
                               wire::HasVersion{run_.report_space(), "none"}},
                    .changes = {client::put_keyed(run_.job_space(), key(), mine_)}};
  step_ =
      grid_.at(run_.results).ask(std::move(batch), [this](wire::Expected<wire::Applied> applied) {
        if (applied) version_ = applied->version;
        if (!applied.failed_with(wire::Code::conflict)) return saved();
        read([this](const std::optional<client::Checkpoint>& /*other*/) {
          overtaken_ ? saved() : write();
        });
      });
}

void Checkpoints::saved() {
  step_ = nullptr;
  if (std::exchange(current_, {}).front().size > wire::kInlineBytes)
    grid_.at(run_.results).commit({.unpin = {pin_}});
  if (!next_.empty()) start_saving();
  if (current_.empty() && on_saved_) std::exchange(on_saved_, nullptr)();
}

}  // namespace skep::worker
