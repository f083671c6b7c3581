#include <fmt/core.h>

#include "client/connection.hpp"
#include "client/job.hpp"
#include "client/job_tuples.hpp"
#include "wire/codec.hpp"

namespace skep::client {
namespace {

constexpr std::ptrdiff_t kBlobsPerHold = 10'000;
/// How long a half-posted job's space outlives a client that died.
constexpr wire::Duration kUnpostedLifetime = std::chrono::days(1);
constexpr wire::Duration kShortestKeep = std::chrono::seconds(1);
constexpr std::size_t kTitleBytes = 200;

}  // namespace

Posting::Posting(std::shared_ptr<Connection> connection, std::string id, Terms terms,
                 wire::ServerId results, wire::ServerId work)
    : connection_(std::move(connection)),
      id_(std::move(id)),
      terms_(std::move(terms)),
      results_(results),
      work_(work),
      uid_(fmt::format("{:016x}", connection_->random())),
      pin_(connection_->random()) {}

Posting::~Posting() {
  wire::Batch tidy;
  if (!stored_.empty()) tidy.unpin = {wire::PinId{pin_}};
  if (unposted_space_) tidy.changes = {wire::DropSpace{Run{.uid = uid_}.job_space()}};
  if (stored_.empty() && !unposted_space_) return;
  connection_->commit_later(results_, std::move(tidy));
}

std::vector<wire::Piece> Posting::store(std::vector<wire::Content> contents, Progress progress) {
  std::vector<wire::Piece> pieces;
  // A server allows only so many pins, so they are turned into holds as the upload goes on.
  for (auto next = contents.begin(); next != contents.end();) {
    const auto end = next + std::min<std::ptrdiff_t>(contents.end() - next, kBlobsPerHold);
    std::vector group(std::make_move_iterator(std::exchange(next, end)),
                      std::make_move_iterator(end));
    for (wire::Piece& piece :
         connection_->store(results_, std::move(group), wire::PinId{pin_}, progress).next()) {
      if (piece.blob) stored_.push_back(*piece.blob);
      pieces.push_back(std::move(piece));
    }
    if (std::ssize(stored_) >= kBlobsPerHold) hold_stored();
  }
  return pieces;
}

void Posting::hold_stored() {
  if (stored_.empty()) return;
  const std::string space = Run{.uid = uid_}.job_space();
  unposted_space_ = true;
  connection_->call(
      results_,
      wire::Batch{.changes = {wire::MakeSpace{space, kUnpostedLifetime},
                              wire::Put{.space = space, .tuple = tuple_of(Hold{stored_})}},
                  .unpin = {wire::PinId{pin_}}});
  stored_.clear();
}

bool Posting::reserve(const std::string& id, const std::string& kind, const std::string& title) {
  wire::Put put = put_keyed(kJobsSpace, id, Forward{results_, kind, title});
  put.keep = true;
  connection_->call(connection_->root(), wire::Batch{.changes = {std::move(put)}});
  const std::optional<wire::Entry> entry = connection_->find(connection_->root(), kJobsSpace, id);
  return entry && body_of<Forward>(entry->tuple).value_or(Forward()).server == results_;
}

Job Posting::post(const Order& order, const std::string& title,
                  const std::vector<std::string>& notes) {
  if (terms_.keep && *terms_.keep < kShortestKeep)
    throw wire::BadInput("a job is kept for at least a second, so that its answer can be read");
  Record record{.run = {.job = id_, .uid = uid_, .results = results_, .work = work_},
                .kind = order.kind,
                .title = title.size() > kTitleBytes ? title.substr(0, kTitleBytes) + "..." : title,
                .fingerprint = wire::to_hex(wire::sha256(wire::encode(wire::to_value(order)))),
                .terms = terms_};
  Run& run = record.run;
  const std::string space = run.job_space();

  hold_stored();

  for (;;) {
    if (id_.empty()) run.job = make_job_id(connection_->random());
    if (results_ != connection_->root() && !reserve(run.job, record.kind, record.title)) {
      if (id_.empty()) continue;
      throw wire::BadInput(fmt::format("another job has just taken the id {}; try again", id_));
    }
    wire::Batch batch = save_record(record, wire::TupleId::none);
    batch.guards.emplace_back(wire::HasVersion{kJobsSpace, kLeavingKey});
    batch.changes.emplace_back(wire::MakeSpace{space});
    batch.changes.emplace_back(put_keyed(space, kOrderKey, Posted{order, notes}));
    add_run(batch, run);
    unposted_space_ = false;  // If the outcome is never known, the space may be a job's.
    auto outcome = wire::attempt([&] { return connection_->commit(results_, batch); });
    if (outcome) return {connection_, results_, run.job};
    if (!outcome.failed_with(wire::Code::conflict)) throw wire::Error(outcome.error());

    if (connection_->find(results_, kJobsSpace, kLeavingKey))
      throw wire::Error(wire::Code::unreachable,
                        "the server that was to hold the job is leaving the grid; post it again");
    const std::optional<wire::Entry> entry = connection_->find(results_, kJobsSpace, id_);
    if (!entry) continue;  // A made-up id was taken, or the other job has just been removed.
    connection_->commit(results_, {.changes = {wire::DropSpace{space}}});
    if (body_of<Record>(entry->tuple).value_or(Record()).fingerprint != record.fingerprint) {
      throw wire::BadInput(fmt::format(
          "a different job already has the id {0}; choose another, or free it with `skep rm {0}`",
          id_));
    }
    repeated_ = true;
    return {connection_, results_, id_};
  }
}

}  // namespace skep::client
