// The engine against a list and a linear scan. Each tuple ends in a serial number, and a claim
// goes by the number of the request that made it.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "tests/space/engine_rig.hpp"

namespace skep::test {
namespace {

using Serials = std::vector<std::int64_t>;
using Deadline = std::optional<wire::Instant>;

struct Model {
  struct Item {
    std::int64_t serial = 0;
    wire::Put put;
    Deadline expires;
    std::int64_t claim = 0;
  };
  struct Request {
    std::int64_t number = 0;
    bool takes = false;
    wire::Claim terms;
    Deadline deadline;
  };

  static bool wants(const Request& request, const Item& item) {
    return item.claim == 0 && std::ranges::count(request.terms.spaces, item.put.space) > 0 &&
           wire::matches(request.terms.match, item.put.tuple);
  }
  [[nodiscard]] bool due(Deadline deadline) const { return deadline && *deadline <= now; }
  [[nodiscard]] bool live(std::int64_t claim) const {
    return std::ranges::count(items, claim, &Item::claim) > 0;
  }
  /// The serial under a key, or 0.
  [[nodiscard]] std::int64_t under(const std::string& space, const std::string& key) const {
    for (const Item& item : items) {
      if (!key.empty() && item.put.space == space && item.put.key == key) return item.serial;
    }
    return 0;
  }

  bool answer(const Request& request) {
    Serials found;
    bool any_space = false;
    for (const std::string& space : request.terms.spaces) {
      any_space = any_space || spaces.contains(space);
      for (Item& item : items) {
        if (item.put.space != space || !wants(request, item)) continue;
        if (std::ssize(found) == request.terms.limit) break;
        found.push_back(item.serial);
        if (request.takes) item.claim = request.number;
      }
    }
    if (any_space && found.empty() && !due(request.deadline)) return false;
    answers[request.number] = any_space ? found : Serials{-1};
    if (request.takes) claims[request.number] = {0, true, request.terms, now + request.terms.lease};
    return true;
  }

  void settle() {
    std::erase_if(waiting, [&](const Request& one) {
      const auto wanted = [&](const Item& item) { return wants(one, item); };
      return !one.takes && std::ranges::any_of(items, wanted) && answer(one);
    });
    for (const Item& item : items) {
      std::erase_if(waiting, [&](const Request& one) { return wants(one, item) && answer(one); });
    }
    std::erase_if(waiting, [&](const Request& one) { return answer(one); });
  }

  void release(std::int64_t claim) {
    for (Item& item : items) item.claim = item.claim == claim ? 0 : item.claim;
  }

  void drop(const std::string& space) {
    spaces.erase(space);
    std::erase_if(items, [&](const Item& item) { return item.put.space == space; });
  }

  void pass(wire::Duration time) {
    now += time;
    for (const auto& [space, expires] : std::map(spaces)) {
      if (due(expires)) drop(space);
    }
    std::erase_if(items, [&](const Item& item) { return due(item.expires); });
    for (const auto& [claim, lease] : claims) {
      if (due(lease.deadline)) release(claim);
    }
    settle();
  }

  void restart() {
    waiting.clear();
    std::erase_if(items, [](const Item& item) { return item.put.fleeting; });
    for (auto& [claim, lease] : claims) {
      lease.deadline = now + lease.terms.lease;
      if (lease.terms.fleeting) release(claim);
    }
  }

  wire::Instant now;
  std::map<std::string, Deadline> spaces;
  std::vector<Item> items;
  std::vector<Request> waiting;
  std::map<std::int64_t, Request> claims;
  std::map<std::int64_t, Serials> answers;
};

/// Does the same random things to both.
class Twins {
 public:
  explicit Twins(std::uint64_t seed) : random_(seed) {}

  void step() {
    const int choice = below(100);
    if (choice < 35) {
      put();
    } else if (choice < 60) {
      ask();
    } else if (choice < 75) {
      use_claim();
    } else if (choice < 87) {
      const wire::Duration time = below(3) * 1s;
      rig_.pass(time);
      model_.pass(time);
    } else if (choice < 98) {
      tidy();
    } else {
      rig_.restart();
      model_.restart();
    }
    model_.settle();
    compare();
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  std::string space() { return below(3) == 0 ? "y" : "x"; }
  std::string key() { return below(2) == 0 ? "j" : "k"; }
  wire::Timeout maybe_time() {
    return below(3) == 0 ? wire::Timeout((1 + below(8)) * 1s) : std::nullopt;
  }
  Deadline after(wire::Timeout time) { return time ? Deadline(model_.now + *time) : std::nullopt; }
  wire::Value field() { return wire::List{1, 1.0, "1", wire::Value()}[random_() % 4]; }

  wire::Template pattern() {
    if (below(8) == 0) return {};
    wire::Template fields;
    for (int count = 1 + 3 * below(2); count > 0; --count) {
      const int form = below(5);
      fields.push_back(form < 2    ? wire::Pattern(field())
                       : form == 2 ? wire::Pattern(field().type())
                                   : wire::Any{});
    }
    fields.emplace_back(wire::Type::integer);
    return fields;
  }

  void put() {
    wire::Put put{.space = space(),
                  .key = below(3) == 0 ? key() : "",
                  .keep = below(3) == 0,
                  .ttl = maybe_time(),
                  .fleeting = below(6) == 0};
    for (int count = 1 + 3 * below(2); count > 0; --count) put.tuple.push_back(field());
    put.tuple.emplace_back(++serial_);

    wire::Batch batch{.changes = {put}};
    bool allowed = model_.spaces.contains(put.space);
    if (below(4) == 0) {
      const std::string guarded = key();
      const std::int64_t current = model_.under(put.space, guarded);
      const std::int64_t guess = below(2) == 0 ? current : below(2) * (serial_ - 1);
      if (guess == 0 || versions_.contains(guess)) {
        batch.guards.emplace_back(wire::HasVersion{put.space, guarded, versions_[guess]});
        allowed = allowed && guess == current;
      }
    }
    if (const std::int64_t claim = some_claim(); claim != 0 && below(5) == 0) {
      batch.guards.emplace_back(wire::Holds{claim_ids_[claim]});
      allowed = allowed && model_.live(claim);
    }
    auto applied = wire::attempt([&] { return rig_.engine->apply(batch); });
    REQUIRE(static_cast<bool>(applied) == allowed);
    if (!allowed) return;

    const std::int64_t old = model_.under(put.space, put.key);
    if (old != 0 && put.keep) {
      REQUIRE(applied->version == versions_[old]);
      return;
    }
    versions_[serial_] = applied->version;
    std::erase_if(model_.items, [&](const Model::Item& item) { return item.serial == old; });
    model_.items.push_back({serial_, put, after(put.ttl)});
  }

  void ask() {
    const bool takes = below(3) > 0;
    wire::Claim terms{{space()},
                      pattern(),
                      1 + below(3),
                      (1 + below(4)) * 1s,
                      below(4) == 0 ? wire::Timeout(0s) : maybe_time(),
                      below(5) == 0};
    if (takes && below(3) == 0) terms.spaces.push_back(space());
    const bool asked = static_cast<bool>(wire::attempt([&] {
      return takes ? rig_.claim(terms)
                   : rig_.read({.space = terms.spaces[0],
                                .match = terms.match,
                                .limit = terms.limit,
                                .timeout = terms.timeout});
    }));
    if (!asked) rig_.kept[rig_.requests] = wire::Failure{};
    const Model::Request request{rig_.requests, takes, terms, after(terms.timeout)};
    if (!model_.answer(request)) model_.waiting.push_back(request);
  }

  /// One of the last few, live or not, or 0.
  std::int64_t some_claim() {
    if (claim_ids_.empty()) return 0;
    return std::next(claim_ids_.rbegin(), below(std::min<std::size_t>(claim_ids_.size(), 4)))
        ->first;
  }

  void use_claim() {
    const std::int64_t claim = some_claim();
    if (claim == 0) return;
    const wire::ClaimId id = claim_ids_[claim];
    const int choice = below(3);
    if (choice == 0) {
      REQUIRE(rig_.engine->renew({{id}}).lost.empty() == model_.live(claim));
      model_.claims[claim].deadline = model_.now + model_.claims[claim].terms.lease;
      return;
    }
    const auto first = std::ranges::find(model_.items, claim, &Model::Item::claim);
    const std::int64_t only = first != model_.items.end() && below(2) == 0 ? first->serial : 0;
    std::vector<wire::TupleId> tuples;
    if (only != 0) tuples.push_back(versions_[only]);
    const auto chosen = [&](const Model::Item& item) {
      return item.claim == claim && (only == 0 || item.serial == only);
    };
    if (choice == 1) {
      rig_.change(wire::Complete{id, tuples});
      std::erase_if(model_.items, chosen);
    } else {
      rig_.change(wire::Release{id, tuples});
      for (Model::Item& item : model_.items) item.claim = chosen(item) ? 0 : item.claim;
    }
  }

  void tidy() {
    const std::string name = space();
    const int choice = below(12);
    if (choice == 0) {
      rig_.change(wire::DropSpace{name});
      model_.drop(name);
    } else if (choice < 3) {
      const wire::Template match = pattern();
      rig_.change(wire::Erase{name, match});
      std::erase_if(model_.items, [&](const Model::Item& item) {
        return item.put.space == name && wire::matches(match, item.put.tuple);
      });
    } else if (choice < 5) {
      const std::string doomed = key();
      const std::int64_t serial = model_.under(name, doomed);
      rig_.change(wire::Remove{name, doomed});
      std::erase_if(model_.items, [&](const Model::Item& item) { return item.serial == serial; });
    } else {
      const wire::Timeout ttl = choice == 5 ? maybe_time() : std::nullopt;
      rig_.change(wire::MakeSpace{name, ttl});
      model_.spaces[name] = after(ttl);
    }
  }

  void compare() {
    std::map<std::int64_t, Serials> answers;
    for (const auto& [request, body] : std::exchange(rig_.answers(), {})) {
      answers[request] = serials_in(body);
      const auto* granted = std::get_if<wire::Granted>(&body);
      if (granted != nullptr && !granted->entries.empty()) claim_ids_[request] = granted->claim;
    }
    REQUIRE(answers == std::exchange(model_.answers, {}));
    for (const auto& [name, expires] : model_.spaces) {
      const Model::Request all{.terms = {{name}, pattern()}};
      REQUIRE(rig_.engine->count({name, all.terms.match}).value ==
              std::ranges::count_if(model_.items,
                                    [&](const auto& item) { return Model::wants(all, item); }));
    }
  }

  std::mt19937_64 random_;
  EngineRig rig_;
  Model model_;
  std::int64_t serial_ = 0;
  std::map<std::int64_t, wire::TupleId> versions_;
  std::map<std::int64_t, wire::ClaimId> claim_ids_;
};

TEST_CASE("the engine agrees with a list and a linear scan over seeded random operations") {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    Twins twins(seed);
    for (int step = 0; step < 500; ++step) {
      CAPTURE(step);
      twins.step();
    }
  }
}

}  // namespace
}  // namespace skep::test
