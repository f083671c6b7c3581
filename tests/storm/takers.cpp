#include "tests/storm/takers.hpp"

#include <fmt/core.h>

namespace skep::storm {
namespace {

const std::string kTokens = "tokens";

}  // namespace

Takers::Takers(World& world)
    : world_(world), writer_(world.grid.loop(), world.grid.links_for("writer")) {
  for (const Taker& taker : takers_) world.grid.pair({taker.name});
  writer_.root().commit({.changes = {wire::MakeSpace{kTokens}}}, [this](const auto& /*made*/) {
    for (Taker& taker : takers_) start(taker);
    write();
  });
}

void Takers::write() {
  if (!writing_) return;
  world_.after(world_.up_to(1500ms), [this] { write(); });
  const std::int64_t token = ++written_;
  ++writes_open_;
  writer_.root().commit(
      {.changes = {wire::Put{kTokens, {token}}}},
      [this, token](wire::Expected<wire::Applied> applied) {
        if (!applied) world_.violated(fmt::format("a write failed: {}", applied.error().what()));
        --writes_open_;
        world_.note("tuple written", std::to_string(token));
        if (!taken_.contains(token) && !in_doubt_.contains(token)) owed_.insert(token);
      });
  if (world_.one_in(12)) kill(takers_[static_cast<std::size_t>(world_.below(2))]);
}

void Takers::start(Taker& taker) {
  taker.grid =
      std::make_unique<client::Grid>(world_.grid.loop(), world_.grid.links_for(taker.name));
  take(taker);
}

void Takers::kill(Taker& taker) {
  world_.note("taker killed", taker.name);
  if (const auto token = std::exchange(taker.removing, std::nullopt)) {
    in_doubt_.insert(*token);
    owed_.erase(*token);
  }
  world_.grid.cut(taker.name, true);
  taker.grid.reset();
  world_.grid.cut(taker.name, false);
  start(taker);
}

/// Linda's `in`, as docs/protocol.md gives it.
void Takers::take(Taker& taker) {
  const wire::Claim request{.spaces = {kTokens}, .lease = 5s, .fleeting = world_.one_in(2)};
  taker.grid->root().call(request, [this, &taker](wire::Expected<wire::Granted> granted) {
    if (!granted || granted->entries.size() != 1)
      world_.violated("a claim that waits for ever ended with no tuple");
    const auto token = granted->entries.front().tuple.front().as<std::int64_t>();
    taker.removing = token;
    taker.grid->root().commit(
        {{wire::Holds{granted->claim}}, {wire::Complete{granted->claim}}},
        [this, &taker, token](wire::Expected<wire::Applied> removed) {
          if (!removed && !removed.failed_with(wire::Code::lapsed))
            world_.violated(fmt::format("a removal failed: {}", removed.error().what()));
          if (removed && !taken_.insert(token).second)
            world_.violated(fmt::format("tuple {} went to two takers", token));
          if (removed) owed_.erase(token);
          taker.removing.reset();
          take(taker);
        });
  });
}

}  // namespace skep::storm
