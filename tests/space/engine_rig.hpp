#pragma once

#include <map>
#include <memory>
#include <vector>

#include "space/engine.hpp"
#include "wire/expected.hpp"

namespace skep::test {

using namespace std::chrono_literals;

/// An engine with a store and a clock, which numbers requests and keeps their answers.
struct EngineRig {
  EngineRig() { restart(); }

  /// Commits, and loads a new engine from the store.
  void restart() {
    if (journal) journal->commit(store, now);
    engine.reset();
    journal = std::make_unique<space::Journal>(true);
    engine = std::make_unique<space::Engine>(*journal);
    store.load([&](std::int64_t id, const space::Row& row) {
      if (row.kind == space::RowKind::meta) journal->resume(row);
      engine->load(id, row);
    });
    engine->start(now);
  }

  void pass(wire::Duration time) { engine->advance(now += time); }
  wire::TupleId change(wire::Change one) {
    return engine->apply({.changes = {std::move(one)}}).version;
  }
  space::Ticket ticket() { return {wire::SessionId{1}, wire::RequestId{++requests}}; }

  std::int64_t read(wire::Read request) {
    engine->read(ticket(), "device", std::move(request));
    return requests;
  }
  std::int64_t claim(wire::Claim request, const std::string& device = "device") {
    engine->claim(ticket(), device, std::move(request));
    return requests;
  }

  /// The answers that have not been looked at, by request.
  std::map<std::int64_t, wire::ReplyBody>& answers() {
    for (auto& answer : engine->take_answers()) {
      kept[static_cast<std::int64_t>(answer.ticket.request)] = std::move(answer.body);
    }
    return kept;
  }

  space::MemoryStore store;
  std::unique_ptr<space::Journal> journal;
  std::unique_ptr<space::Engine> engine;
  wire::Instant now;
  std::int64_t requests = 0;
  std::map<std::int64_t, wire::ReplyBody> kept;
};

/// The last field of each tuple in an answer, or -1 for a failure.
inline std::vector<std::int64_t> serials_in(const wire::ReplyBody& answer) {
  if (std::holds_alternative<wire::Failure>(answer)) return {-1};
  const auto* page = std::get_if<wire::Page>(&answer);
  std::vector<std::int64_t> serials;
  for (const auto& entry :
       page != nullptr ? page->entries : std::get<wire::Granted>(answer).entries) {
    serials.push_back(entry.tuple.back().as<std::int64_t>());
  }
  return serials;
}

}  // namespace skep::test
