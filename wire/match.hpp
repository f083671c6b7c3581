#pragma once

namespace skep::wire {

/// One lambda for each alternative of a variant, for `std::visit`.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace skep::wire
