#include "client/space.hpp"

#include <skep/space.hpp>

#include <cstdio>

#include "wire/limits.hpp"

namespace skep {
namespace {

client::Timeout timeout_of(Duration wait) {
  return wait > wire::limits::kLongest ? client::kForever : std::max(wait, Duration());
}

}  // namespace

const wire::Tuple& detail::Lease::tuple() const { return claim_->tuple(); }
bool detail::Lease::complete(const std::vector<wire::Tuple>& results) {
  return claim_->complete(results);
}
void detail::Lease::release() { claim_->release(); }

void detail::Lease::fail() { claim_->fail(); }

void Space::write(std::vector<wire::Tuple> tuples, std::optional<Duration> lifetime) const {
  space_->out_all(std::move(tuples), lifetime);
}

std::optional<wire::Tuple> Space::read(const wire::Template& pattern, Duration wait) const {
  return space_->rd(pattern, timeout_of(wait));
}

bool Space::take(std::size_t most, const wire::Template& pattern, Duration wait,
                 const std::function<void(const std::vector<wire::Tuple>&)>& inspect) const {
  if (most == 0) throw BadInput("in_up_to takes at least one tuple");
  const auto limit = static_cast<std::int64_t>(std::min(most, wire::limits::kPageTuples));
  return !space_->in_up_to(limit, pattern, timeout_of(wait), inspect).empty();
}

std::optional<detail::Lease> Space::hold(const wire::Template& pattern, Duration wait) const {
  std::optional<client::Claim> claim = space_->claim(pattern, timeout_of(wait));
  if (!claim) return std::nullopt;
  return detail::Lease(std::make_shared<client::Claim>(std::move(*claim)));
}

std::int64_t Space::count_matches(const wire::Template& pattern) const {
  return space_->count(pattern);
}

void Space::visit(const wire::Template& pattern, bool follow,
                  const std::function<bool(const wire::Tuple&)>& visitor,
                  const std::function<void()>& gap) const {
  const auto warn = [] {
    std::fputs("skep: there was a gap in a watch, which may have missed tuples\n", stderr);
  };
  follow ? space_->watch(pattern, visitor, client::kForever, gap ? gap : warn)
         : space_->list(pattern, visitor);
}

}  // namespace skep
