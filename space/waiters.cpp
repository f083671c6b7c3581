#include "space/waiters.hpp"

#include <limits>

#include <fmt/core.h>
#include "space/prefix.hpp"
#include "wire/limits.hpp"

namespace skep::space {
namespace {

// The alternatives of `Waiter::request`.
constexpr std::size_t kReads = 0;
constexpr std::size_t kClaims = 1;
constexpr std::size_t kAwaits = 2;

std::span<const std::string> spaces_of(const Waiter& waiter) {
  if (const auto* claim = std::get_if<kClaims>(&waiter.request)) return claim->spaces;
  if (const auto* read = std::get_if<kReads>(&waiter.request)) return {&read->space, 1};
  return {&std::get<kAwaits>(waiter.request).space, 1};
}

std::uint64_t prefix_of(const Waiter& waiter) {
  if (const auto* claim = std::get_if<kClaims>(&waiter.request))
    return space::prefix_of(claim->match);
  if (const auto* read = std::get_if<kReads>(&waiter.request)) return space::prefix_of(read->match);
  return kEveryPrefix;
}

std::size_t memory_of(const wire::Template& pattern) {
  std::size_t bytes = pattern.size() * sizeof(wire::Pattern);
  for (const wire::Pattern& field : pattern)
    bytes += field.literal() != nullptr ? wire::footprint(*field.literal()) : 0;
  return bytes;
}

std::size_t memory_of(const Waiter& waiter) {
  constexpr std::size_t kLineEntry = 256;
  std::size_t bytes = sizeof(Waiter);
  for (const std::string& space : spaces_of(waiter)) bytes += kLineEntry + 2 * space.size();
  if (const auto* claim = std::get_if<kClaims>(&waiter.request)) bytes += memory_of(claim->match);
  if (const auto* read = std::get_if<kReads>(&waiter.request))
    bytes += memory_of(read->match) + read->key.size();
  return bytes;
}

void for_each_prefix(const wire::Tuple& tuple, const auto& visit) {
  visit(kEveryPrefix);
  for (const std::uint64_t prefix : Prefixes(tuple)) visit(prefix);
}

}  // namespace

void Waiters::add(Waiter waiter) {
  const std::size_t bytes = memory_of(waiter);
  Load& load = devices_[waiter.device];
  if (load.waiters == wire::limits::kDeviceWaiters ||
      load.bytes >= wire::limits::kDeviceWaiterBytes) {
    throw wire::Error(wire::Code::full,
                      fmt::format("a device may have {} requests waiting, of {} in all",
                                  wire::limits::kDeviceWaiters,
                                  wire::format_size(wire::limits::kDeviceWaiterBytes)));
  }
  load = {load.waiters + 1, load.bytes + bytes};
  const Ticket ticket = waiter.ticket;
  ++counts_[ticket.session];
  const Slot slot{waiter.request.index(), prefix_of(waiter), next_place_++};
  Waiter& filed =
      waiters_.emplace(ticket, Filed{std::move(waiter), slot, bytes}).first->second.waiter;
  for (const std::string& space : spaces_of(filed)) lines_[space][slot] = &filed;
  if (filed.deadline) deadlines_.emplace(*filed.deadline, ticket);
}

void Waiters::remove(Ticket ticket) {
  const auto found = waiters_.find(ticket);
  if (found == waiters_.end()) return;
  auto& [waiter, slot, bytes] = found->second;
  Load& load = devices_.at(waiter.device);
  load = {load.waiters - 1, load.bytes - bytes};
  if (load.waiters == 0) devices_.erase(waiter.device);
  for (const std::string& space : spaces_of(waiter)) {
    Line& line = lines_[space];
    line.erase(slot);
    if (line.empty()) lines_.erase(space);
  }
  set_deadline(waiter, std::nullopt);
  waiters_.erase(found);
  if (--counts_[ticket.session] == 0) counts_.erase(ticket.session);
}

std::size_t Waiters::count(wire::SessionId session) const {
  const auto found = counts_.find(session);
  return found == counts_.end() ? 0 : found->second;
}

Waiter* Waiters::find(Ticket ticket) {
  const auto found = waiters_.find(ticket);
  return found == waiters_.end() ? nullptr : &found->second.waiter;
}

void Waiters::set_deadline(Waiter& waiter, std::optional<wire::Instant> deadline) {
  if (waiter.deadline) deadlines_.erase({*waiter.deadline, waiter.ticket});
  waiter.deadline = deadline;
  if (deadline) deadlines_.emplace(*deadline, waiter.ticket);
}

void Waiters::scan(const std::string& space, std::size_t alternative, std::uint64_t prefix,
                   const std::function<bool(std::int64_t place, Waiter&)>& visit) {
  const auto line = lines_.find(space);
  if (line == lines_.end()) return;
  const Slot last{alternative, prefix, std::numeric_limits<std::int64_t>::max()};
  for (auto entry = line->second.lower_bound({alternative, prefix, 0});
       entry != line->second.end() && entry->first <= last; ++entry) {
    if (!visit(std::get<2>(entry->first), *entry->second)) return;
  }
}

std::vector<Ticket> Waiters::readers_of(const std::string& space, const wire::Tuple& tuple) {
  if (!lines_.contains(space)) return {};
  std::map<std::int64_t, Ticket> found;
  for_each_prefix(tuple, [&](std::uint64_t prefix) {
    scan(space, kReads, prefix, [&](std::int64_t place, Waiter& waiter) {
      if (wire::matches(std::get<kReads>(waiter.request).match, tuple))
        found[place] = waiter.ticket;
      return true;
    });
  });
  std::vector<Ticket> tickets;
  tickets.reserve(found.size());
  for (const auto& [place, ticket] : found) tickets.push_back(ticket);
  return tickets;
}

Waiter* Waiters::taker_of(const std::string& space, const wire::Tuple& tuple,
                          const std::function<bool(const Waiter&)>& eligible) {
  if (!lines_.contains(space)) return nullptr;
  Waiter* best = nullptr;
  std::int64_t best_place = next_place_;
  for_each_prefix(tuple, [&](std::uint64_t prefix) {
    scan(space, kClaims, prefix, [&](std::int64_t place, Waiter& waiter) {
      if (place < best_place && wire::matches(std::get<kClaims>(waiter.request).match, tuple) &&
          eligible(waiter)) {
        best = &waiter;
        best_place = place;
      }
      return place < best_place;
    });
  });
  return best;
}

std::vector<Ticket> Waiters::awaiting(const std::string& space) {
  std::vector<Ticket> tickets;
  scan(space, kAwaits, kEveryPrefix, [&](std::int64_t /*place*/, Waiter& waiter) {
    tickets.push_back(waiter.ticket);
    return true;
  });
  return tickets;
}

std::vector<Ticket> Waiters::in_space(const std::string& space) {
  std::vector<Ticket> tickets;
  if (const auto line = lines_.find(space); line != lines_.end()) {
    for (const auto& [slot, waiter] : line->second) tickets.push_back(waiter->ticket);
  }
  return tickets;
}

std::vector<Ticket> Waiters::in_session(wire::SessionId session) const {
  std::vector<Ticket> tickets;
  for (auto entry = waiters_.lower_bound({session});
       entry != waiters_.end() && entry->first.session == session; ++entry) {
    tickets.push_back(entry->first);
  }
  return tickets;
}

std::optional<std::pair<wire::Instant, Ticket>> Waiters::next_deadline() const {
  return deadlines_.empty() ? std::nullopt : std::optional(*deadlines_.begin());
}

}  // namespace skep::space
