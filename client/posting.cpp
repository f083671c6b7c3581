#include <fmt/core.h>

#include "client/connection.hpp"
#include "client/job.hpp"
#include "client/job_tuples.hpp"
#include "wire/codec.hpp"

namespace skep::client {
namespace {

constexpr std::size_t kBlobsPerHold = 10'000;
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
      pin_(connection_->random()) {}

Posting::~Posting() {
  if (stored_.empty()) return;
  connection_->on_loop<wire::Ok>([server = results_, pin = wire::PinId{pin_}](
                                     Grid& grid, const wire::Done<wire::Ok>& /*never*/) {
    grid.at(server).commit({.unpin = {pin}});
    return Handle();
  });
}

std::vector<wire::Piece> Posting::store(std::vector<wire::Content> contents, Progress progress) {
  std::vector<wire::Piece> pieces =
      connection_->store(results_, std::move(contents), wire::PinId{pin_}, std::move(progress))
          .next();
  for (const wire::Piece& piece : pieces) {
    if (piece.blob) stored_.push_back(*piece.blob);
  }
  return pieces;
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
  Record record{.run = {.job = id_,
                        .uid = fmt::format("{:016x}", connection_->random()),
                        .results = results_,
                        .work = work_},
                .kind = order.kind,
                .title = title.size() > kTitleBytes ? title.substr(0, kTitleBytes) + "..." : title,
                .fingerprint = wire::to_hex(wire::sha256(wire::encode(wire::to_value(order)))),
                .terms = terms_};
  Run& run = record.run;
  const std::string space = run.job_space();

  for (std::span<const wire::BlobRef> rest = stored_; !rest.empty();) {
    const auto page = rest.first(std::min(rest.size(), kBlobsPerHold));
    rest = rest.subspan(page.size());
    const wire::Put hold{.space = space, .tuple = tuple_of(Hold{{page.begin(), page.end()}})};
    connection_->call(results_,
                      wire::Batch{.changes = {wire::MakeSpace{space, kUnpostedLifetime}, hold}});
  }

  for (;;) {
    if (id_.empty()) run.job = make_job_id(connection_->random());
    if (results_ != connection_->root() && !reserve(run.job, record.kind, record.title)) {
      if (id_.empty()) continue;
      throw wire::BadInput(fmt::format("another job has just taken the id {}; try again", id_));
    }
    wire::Batch batch = save_record(record, wire::TupleId::none);
    batch.changes.emplace_back(wire::MakeSpace{space});
    batch.changes.emplace_back(put_keyed(space, kOrderKey, Posted{order, notes}));
    add_run(batch, run);
    auto outcome = wire::attempt([&] { return connection_->commit(results_, batch); });
    if (outcome) return {connection_, results_, run.job};
    if (!outcome.failed_with(wire::Code::conflict)) throw wire::Error(outcome.error());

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
