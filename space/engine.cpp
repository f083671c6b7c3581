#include "space/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::space {
namespace {

/// Counts tuples into one reply.
class PageRoom {
 public:
  explicit PageRoom(std::int64_t limit)
      : tuples_(std::min(static_cast<std::size_t>(limit), wire::limits::kPageTuples)) {}

  [[nodiscard]] bool full() const { return tuples_ == 0 || bytes_ >= wire::limits::kPageBytes; }
  /// With what its entries take in memory.
  [[nodiscard]] std::size_t weight() const { return bytes_ + 2 * sizeof(wire::Entry) * added_; }

  void add(const Stored& tuple) {
    ++added_;
    --tuples_;
    bytes_ += tuple.bytes + tuple.key.size() + tuple.space->name.size();
  }

 private:
  std::size_t tuples_;
  std::size_t bytes_ = 0;
  std::size_t added_ = 0;
};

void check_query(const wire::Template& pattern, std::int64_t limit = 1) {
  if (pattern.size() > wire::limits::kTupleFields) {
    throw wire::BadInput(
        fmt::format("a template has at most {} fields", wire::limits::kTupleFields));
  }
  if (limit < 1) throw wire::BadInput("a limit is at least 1");
}

}  // namespace

void Engine::load(std::int64_t id, const Row& row) {
  if (row.kind == RowKind::space) table_.load_space(id, row);
  if (row.kind == RowKind::tuple) table_.load_tuple(id, row);
  if (row.kind == RowKind::claim) claims_.load(id, row);
}

void Engine::start(wire::Instant now) {
  now_ = now;
  table_.finish_loading();
  claims_.renew_all(now);
}

void Engine::advance(wire::Instant now) {
  now_ = now;
  while (const Space* space = table_.expired_space(now)) change(wire::DropSpace{space->name});
  while (Stored* tuple = table_.expired_tuple(now)) erase(*tuple);
  for (auto lapse = claims_.next_lapse(); lapse && lapse->first <= now;
       lapse = claims_.next_lapse()) {
    change(wire::Release{lapse->second});
  }
  while (!shun_ends_.empty() && shun_ends_.begin()->first <= now) {
    arrivals_.push_back(shun_ends_.begin()->second);
    shuns_.erase(arrivals_.back());
    shun_ends_.erase(shun_ends_.begin());
  }
  settle();
  for (auto due = waiters_.next_deadline(); due && due->first <= now;
       due = waiters_.next_deadline()) {
    wake(due->second);
  }
}

std::optional<wire::Instant> Engine::next_deadline() const {
  std::optional<wire::Instant> next = table_.next_expiry();
  const auto consider = [&](wire::Instant due) { next = std::min(due, next.value_or(due)); };
  if (const auto lapse = claims_.next_lapse()) consider(lapse->first);
  if (const auto wait = waiters_.next_deadline()) consider(wait->first);
  if (!shun_ends_.empty()) consider(shun_ends_.begin()->first);
  return next;
}

wire::Number Engine::count(const wire::Count& request) {
  check_query(request.match);
  wire::Number number;
  Table::scan(require_space(request.space), request.match, {}, false, [&](Stored& /*tuple*/) {
    ++number.value;
    return true;
  });
  return number;
}

wire::Renewed Engine::renew(const wire::Renew& request) {
  wire::Renewed renewed;
  for (const wire::ClaimId claim : request.claims) {
    if (!claims_.renew(claim, now_)) renewed.lost.push_back(claim);
  }
  return renewed;
}

void Engine::read(Ticket ticket, const std::string& device, wire::Read request) {
  check_query(request.match, request.limit);
  const wire::Timeout timeout = request.timeout;
  submit({.ticket = ticket, .device = device, .request = std::move(request)}, timeout);
}

void Engine::claim(Ticket ticket, const std::string& device, wire::Claim request) {
  check_query(request.match, request.limit);
  if (request.lease <= wire::Duration::zero() || request.lease > wire::limits::kLongest) {
    throw wire::BadInput("a lease is longer than nothing and shorter than a century");
  }
  const wire::Timeout timeout = request.timeout;
  submit({.ticket = ticket, .device = device, .request = std::move(request)}, timeout);
}

void Engine::await(Ticket ticket, const std::string& device, wire::Await request) {
  const wire::Timeout timeout = request.timeout;
  submit({.ticket = ticket, .device = device, .request = std::move(request)}, timeout);
}

std::optional<wire::Granted> Engine::granted(wire::ClaimId claim) {
  if (!claims_.renew(claim, now_)) return std::nullopt;
  wire::Granted answer{.claim = claim};
  for (const Stored* tuple : claims_.held(claim, {})) answer.entries.push_back(entry_of(*tuple));
  return answer;
}

Space& Engine::require_space(const std::string& name) {
  Space* space = table_.find_space(name);
  if (space == nullptr) {
    throw wire::Error(wire::Code::no_space,
                      fmt::format("there is no space '{}'", wire::printable(name)));
  }
  return *space;
}

std::optional<wire::Instant> Engine::deadline_after(wire::Timeout timeout) const {
  if (!timeout) return std::nullopt;
  return now_ + std::clamp(*timeout, wire::Duration::zero(), wire::limits::kLongest);
}

wire::Entry Engine::entry_of(const Stored& tuple) const {
  return {tuple.id,          tuple.space->name, tuple.key, table_.whole(tuple),
          now_ - tuple.born, tuple.used};
}

void Engine::set_shun(wire::TupleId id, std::optional<Shun> shun) {
  if (const auto old = shuns_.extract(id)) shun_ends_.erase({old.mapped().until, id});
  if (!shun) return;
  shun_ends_.emplace(shun->until, id);
  shuns_.emplace(id, std::move(*shun));
}

bool Engine::shuns(const Stored& tuple, const Waiter& taker) const {
  const auto shun = shuns_.find(tuple.id);
  if (shun == shuns_.end()) return false;
  if (shun->second.resting) return !std::get<wire::Claim>(taker.request).fleeting;
  const std::string& device = taker.device;
  const std::string& favoured = shun->second.favoured;
  return (!favoured.empty() && favoured != device) ||
         std::ranges::count(shun->second.devices, device) > 0;
}

void Engine::submit(Waiter waiter, wire::Timeout timeout) {
  waiter.deadline = deadline_after(timeout);
  if (Waiter* known = waiters_.find(waiter.ticket)) {
    waiters_.set_deadline(*known, waiter.deadline);
    if (waiter.deadline == now_) wake(waiter.ticket);
  } else if (!serve(waiter)) {
    waiters_.add(std::move(waiter));
  }
}

bool Engine::serve(Waiter& waiter) {
  const bool due = waiter.deadline && *waiter.deadline <= now_;
  return std::visit([&](auto& request) { return serve(waiter, request, due); }, waiter.request);
}

bool Engine::serve(const Waiter& waiter, wire::Read& request, bool due) {
  Space& space = require_space(request.space);
  wire::Page page{.cursor = wire::TupleId{journal_.last_id()}, .after = request.after};
  PageRoom room(request.limit);
  const auto add = [&](Stored& tuple) {
    page.more = room.full();
    if (page.more) return false;
    room.add(tuple);
    wire::Entry& entry = page.entries.emplace_back(entry_of(tuple));
    if (const Claims::Lease* holder = claims_.find(tuple.claim);
        holder != nullptr && holder->note) {
      entry.held = now_ - holder->since;
      entry.note = holder->note;
    }
    return true;
  };
  if (request.key.empty()) {
    Table::scan(space, request.match, request.after, request.claimed, add);
  } else if (Stored* tuple = Table::find(space, request.key)) {
    const bool visible = request.claimed || tuple->claim == wire::ClaimId::none;
    if (visible && tuple->id > request.after && wire::matches(request.match, tuple->tuple)) {
      add(*tuple);
    }
  }
  if (page.more) page.cursor = page.entries.back().id;

  const bool registered = waiters_.find(waiter.ticket) != nullptr;
  if (page.entries.empty() && !due && (registered || !request.follow)) return false;
  // A follower pages through a backlog at its own pace. Once registered it is sent everything,
  // because a taker is about to be served.
  page.following = request.follow && !due && (registered || !page.more);
  page.gap = request.follow && !registered && request.after != wire::TupleId::none &&
             space.newest_taken > request.after;
  const bool again = page.following && page.more;
  const bool ends = !page.following;
  request.after = page.cursor;
  answered_bytes_[waiter.device] += room.weight();
  answers_.push_back({waiter.ticket, std::move(page)});
  return again ? serve(waiter, request, due) : ends;
}

bool Engine::serve(const Waiter& waiter, const wire::Claim& request, bool due) {
  Claims::Lease lease{.device = waiter.device,
                      .term = request.lease,
                      .fleeting = request.fleeting,
                      .since = now_,
                      .note = request.note};
  wire::Granted answer;
  PageRoom room(request.limit);
  bool any_space = false;
  for (const std::string& name : request.spaces) {
    Space* space = table_.find_space(name);
    if (space == nullptr || room.full()) continue;
    any_space = true;
    const auto take = [&](Stored& tuple) {
      if (!shuns(tuple, waiter) && lease.tuples.insert(tuple.id).second) {
        if (tuple.claim != wire::ClaimId::none) claims_.release(tuple.claim, {&tuple});
        room.add(tuple);
        answer.entries.push_back(entry_of(tuple));
      }
      return !room.full();
    };
    if (request.seize.empty()) {
      Table::scan(*space, request.match, {}, false, take);
    } else if (Stored* tuple = Table::find(*space, request.seize)) {
      take(*tuple);
    }
  }
  if (!any_space) require_space(request.spaces.empty() ? "" : request.spaces.front());
  if (answer.entries.empty() && !due && request.seize.empty()) return false;
  if (!answer.entries.empty()) answer.claim = claims_.grant(std::move(lease), now_);
  answered_bytes_[waiter.device] += room.weight();
  answers_.push_back({waiter.ticket, std::move(answer)});
  return true;
}

bool Engine::serve(const Waiter& waiter, const wire::Await& request, bool due) {
  const std::int64_t revision = require_space(request.space).revision;
  if (revision == request.revision && !due) return false;
  wire::Read all{.space = request.space, .limit = wire::limits::kPageTuples};
  serve(waiter, all, true);
  std::get<wire::Page>(answers_.back().body).revision = revision;
  return true;
}

void Engine::wake(Ticket ticket) {
  try {
    Waiter& waiter = *waiters_.find(ticket);
    if (answered_bytes_[waiter.device] < wire::limits::kConnectionBacklog && !serve(waiter)) return;
  } catch (const wire::Error& error) {
    answers_.push_back({ticket, wire::Failure{error.code(), error.what()}});
  }
  waiters_.remove(ticket);
}

void Engine::settle() {
  std::vector<wire::TupleId> arrivals = std::exchange(arrivals_, {});
  std::ranges::sort(arrivals);
  for (const wire::TupleId id : arrivals) {
    const Stored* tuple = table_.find(id);
    if (tuple == nullptr) continue;
    for (const Ticket reader : waiters_.readers_of(tuple->space->name, tuple->tuple)) wake(reader);
  }
  for (const std::string& name : std::exchange(changed_spaces_, {})) {
    const bool exists = table_.find_space(name) != nullptr;
    for (const Ticket ticket : exists ? waiters_.awaiting(name) : waiters_.in_space(name)) {
      wake(ticket);
    }
  }
  for (const wire::TupleId id : arrivals) {
    const Stored* tuple = table_.find(id);
    // A taker of several spaces may prefer another arrival, and leave this one to the next.
    while (tuple != nullptr && tuple->claim == wire::ClaimId::none) {
      const Waiter* taker = waiters_.taker_of(tuple->space->name, tuple->tuple,
                                              [&](const Waiter& w) { return !shuns(*tuple, w); });
      if (taker == nullptr) break;
      wake(taker->ticket);
    }
  }
}

}  // namespace skep::space
