#include "client/space.hpp"

#include <exception>

#include "client/connection.hpp"
#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::client {
namespace {

/// How long a tuple is out of sight if its taker vanishes between the two steps of `in`.
constexpr wire::Duration kTakeLease = std::chrono::seconds(5);
constexpr wire::Duration kLongestTakeLease = std::chrono::minutes(10);
/// More than a `put` takes in a message, besides its tuple and its space's name.
constexpr std::size_t kPutBytes = 64;

bool visit_all(const Entries& entries, const Space::Visitor& visit) {
  return std::ranges::all_of(entries, [&](const wire::Entry& entry) { return visit(entry.tuple); });
}

}  // namespace

struct Claim::Held {
  std::shared_ptr<Connection> connection;
  wire::ClaimId id{};
  std::string space;
  std::vector<wire::Tuple> tuples;
  /// Renews the lease. Absent once the claim has ended.
  std::optional<Pending<wire::Ok>> keeper;
  int exceptions_before = std::uncaught_exceptions();

  /// False if the claim had lapsed.
  bool end(wire::Batch batch) {
    batch.guards.emplace_back(wire::Holds{id});
    auto outcome = wire::attempt([&] { return connection->commit(connection->root(), batch); });
    if (!outcome && !outcome.failed_with(wire::Code::lapsed)) throw wire::Error(outcome.error());
    keeper.reset();
    return static_cast<bool>(outcome);
  }

  ~Held() {
    if (!keeper) return;
    const wire::Release release{.claim = id,
                                .failed = std::uncaught_exceptions() > exceptions_before};
    connection->commit_later(connection->root(), {.changes = {release}});
  }
};

Claim::Claim(std::unique_ptr<Held> held) : held_(std::move(held)) {}
Claim::Claim(Claim&& other) noexcept = default;
Claim& Claim::operator=(Claim&& other) noexcept = default;
Claim::~Claim() = default;

const wire::Tuple& Claim::tuple() const { return held_->tuples.front(); }

bool Claim::complete(const std::vector<wire::Tuple>& results) {
  wire::Batch batch;
  for (const wire::Tuple& tuple : results) {
    wire::checked_size(tuple);
    batch.changes.emplace_back(wire::Put{.space = held_->space, .tuple = tuple});
  }
  return complete_with(std::move(batch));
}

bool Claim::complete_with(wire::Batch batch) {
  batch.changes.insert(batch.changes.begin(), wire::Complete{held_->id});
  return held_->end(std::move(batch));
}

void Claim::release() { held_->end({.changes = {wire::Release{held_->id}}}); }

void Claim::fail() { held_->end({.changes = {wire::Release{.claim = held_->id, .failed = true}}}); }

void Space::out(wire::Tuple tuple, std::optional<wire::Duration> ttl) const {
  std::vector<wire::Tuple> one;
  one.push_back(std::move(tuple));
  out_all(std::move(one), ttl);
}

void Space::out_all(std::vector<wire::Tuple> tuples, std::optional<wire::Duration> ttl) const {
  std::vector<wire::Batch> batches;
  std::size_t bytes = 0;
  for (wire::Tuple& tuple : tuples) {
    if (batches.empty() || bytes >= wire::limits::kPageBytes) {
      batches.emplace_back();
      bytes = 0;
    }
    bytes += wire::checked_size(tuple) + name_.size() + kPutBytes;
    batches.back().changes.emplace_back(
        wire::Put{.space = name_, .tuple = std::move(tuple), .ttl = ttl});
  }
  for (wire::Batch& batch : batches) connection_->call(connection_->root(), std::move(batch));
}

std::optional<wire::Tuple> Space::rd(const wire::Template& pattern, Timeout timeout) const {
  wire::Page page = connection_->call(
      connection_->root(), wire::Read{.space = name_, .match = pattern, .timeout = timeout});
  if (page.entries.empty()) return std::nullopt;
  return std::move(page.entries.front().tuple);
}

std::optional<wire::Tuple> Space::in(const wire::Template& pattern, Timeout timeout) const {
  std::vector<wire::Tuple> taken = in_up_to(1, pattern, timeout);
  if (taken.empty()) return std::nullopt;
  return std::move(taken.front());
}

std::vector<wire::Tuple> Space::in_up_to(
    std::int64_t most, const wire::Template& pattern, Timeout timeout,
    const std::function<void(const std::vector<wire::Tuple>&)>& inspect) const {
  // The tuples are the caller's only once their removal is acknowledged. If the claim lapsed first,
  // nothing happened, and the wait begins again, with a longer lease in case the link is slow.
  wire::Duration lease = kTakeLease;
  while (std::optional<Claim> claim = take({.match = pattern,
                                            .limit = most,
                                            .lease = lease,
                                            .timeout = timeout,
                                            .fleeting = true})) {
    try {
      if (inspect) inspect(claim->held_->tuples);
    } catch (...) {
      claim->release();
      throw;
    }
    if (claim->complete()) return std::move(claim->held_->tuples);
    lease = std::min(2 * lease, kLongestTakeLease);
  }
  return {};
}

std::optional<Claim> Space::claim(const wire::Template& pattern, Timeout timeout,
                                  wire::Duration lease) const {
  std::optional<Claim> claim = take({.match = pattern, .lease = lease, .timeout = timeout});
  if (!claim) return std::nullopt;
  claim->held_->keeper.emplace(connection_->on_loop<wire::Ok>(
      [id = claim->held_->id, lease](Grid& grid, const wire::Done<wire::Ok>& /*never*/) {
        return grid.leases(grid.root_id()).keep(id, lease);
      }));
  return claim;
}

std::optional<Claim> Space::take(wire::Claim request) const {
  request.spaces = {name_};
  wire::Granted granted = connection_->call(connection_->root(), std::move(request));
  if (granted.entries.empty()) return std::nullopt;
  auto held = std::make_unique<Claim::Held>();
  held->connection = connection_;
  held->id = granted.claim;
  held->space = name_;
  held->tuples.reserve(granted.entries.size());
  for (wire::Entry& entry : granted.entries) held->tuples.push_back(std::move(entry.tuple));
  return Claim(std::move(held));
}

std::int64_t Space::count(const wire::Template& pattern) const {
  return connection_->call(connection_->root(), wire::Count{name_, pattern}).value;
}

void Space::list(const wire::Template& pattern, const Visitor& visit) const {
  for (wire::Read read = read_now(name_, pattern);;) {
    const wire::Page page = connection_->call(connection_->root(), read);
    if (!visit_all(page.entries, visit) || !page.more) return;
    read.after = page.cursor;
  }
}

void Space::watch(const wire::Template& pattern, const Visitor& visit, Timeout timeout,
                  const std::function<void()>& gap) const {
  const wire::Read read{.space = name_, .match = pattern, .timeout = timeout};
  // No page stands for a gap.
  auto pages = connection_->on_loop<std::optional<Entries>>([read](Grid& grid, const auto& done) {
    const auto arrived = [done](wire::Expected<Entries> page) {
      if (!page) return done(page.error());
      done(std::optional(std::move(*page)));
    };
    return follow(grid.root(), read, arrived, [done] { done(std::optional<Entries>()); });
  });
  for (;;) {
    const std::optional<Entries> entries = pages.next();
    if (!entries && gap) gap();
    if (entries && (entries->empty() || !visit_all(*entries, visit))) return;
  }
}

}  // namespace skep::client
