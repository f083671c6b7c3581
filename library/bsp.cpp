#include <fmt/core.h>

#include <skep/bsp.hpp>

#include "jobs/context.hpp"
#include "jobs/custom.hpp"
#include "wire/codec.hpp"

namespace skep {

using jobs::custom::Parcel;

Message<Value> detail::state_in(const Value& letter) {
  auto parcel = wire::from_value<Parcel>(letter);
  return {parcel.from, std::move(parcel.items.at(0))};
}

Process::Process(const detail::Call& call) : call_(call) {
  std::size_t next = 0;
  if (call.has_state) saved_ = detail::state_in(call.letter(next++)).body;
  for (; next < call.letter_count(); ++next) {
    auto parcel = wire::from_value<Parcel>(call.letter(next));
    for (Value& body : parcel.items) inbox_.push_back({parcel.from, std::move(body)});
  }
}

void Process::post(std::int64_t to, Value body) {
  if (to < 0 || to >= count())
    throw std::out_of_range(fmt::format(
        "process {} sent a message to {}, and there are only 0 to {}", id(), to, count() - 1));
  outbox_[to].push_back(std::move(body));
}

Value Process::end(Next next, std::optional<Value> state) {
  const auto parcel_of = [this](wire::List items) {
    return wire::encode(wire::to_value(Parcel{id(), std::move(items)}));
  };
  jobs::custom::Barrier barrier{.finished = next.finished_};
  std::string parcels;
  for (auto& [to, bodies] : outbox_) {
    const std::string parcel = parcel_of(std::move(bodies));
    barrier.receivers.push_back(to);
    barrier.sizes.push_back(std::ssize(parcel));
    parcels += parcel;
  }
  call_.context.add_output(parcels);
  if (state) {
    wire::List items;
    items.push_back(std::move(*state));
    call_.context.add_output(parcel_of(std::move(items)));
  }
  return wire::to_value(barrier);
}

}  // namespace skep
