// The rules of a space, one by one.
#include <doctest/doctest.h>

#include "tests/space/engine_rig.hpp"
#include "wire/limits.hpp"

namespace skep::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using wire::Code;

/// One space, "s", of tuples that are one number each.
struct OneSpace : EngineRig {
  OneSpace() { change(wire::MakeSpace{"s"}); }

  wire::TupleId out(std::int64_t number, const std::string& key = {}) {
    return change(wire::Put{"s", {number}, key});
  }
  Numbers answer(std::int64_t request) { return serials_in(answers().at(request)); }
  Numbers all() { return answer(read({.space = "s", .limit = 100, .timeout = 0s})); }
  wire::ClaimId take(std::int64_t limit = 1) {
    const std::int64_t request = claim({.spaces = {"s"}, .limit = limit});
    return std::get<wire::Granted>(answers().at(request)).claim;
  }
  std::optional<Code> refusal(wire::Batch batch) {
    const auto outcome = wire::attempt([&] { return engine->apply(std::move(batch)); });
    return outcome ? std::nullopt : std::optional(outcome.error().code());
  }
  std::optional<Code> refusal_of(wire::Change one) {
    return refusal({.changes = {std::move(one)}});
  }
};

TEST_CASE_FIXTURE(OneSpace, "a new tuple serves every reader, then the longest-waiting taker") {
  const auto first = claim({.spaces = {"s"}, .match = {7}});
  const auto second = claim({.spaces = {"s"}});
  const auto reader = read({.space = "s"});
  const auto other_reader = read({.space = "s", .match = {wire::Type::integer}});
  out(7);
  for (const auto served : {first, reader, other_reader}) CHECK(answer(served) == Numbers{7});
  CHECK_FALSE(answers().contains(second));
}

TEST_CASE_FIXTURE(OneSpace, "a wait ends empty at its timeout, and not before") {
  const auto reader = read({.space = "s", .timeout = 5s});
  CHECK(engine->next_deadline() == now + 5s);
  pass(5s - 1us);
  CHECK(answers().empty());
  pass(1us);
  CHECK(answer(reader).empty());
}

TEST_CASE_FIXTURE(OneSpace, "a lapsed claim's tuples return to their places for good") {
  for (const int number : {1, 2, 3}) out(number);
  const wire::ClaimId held = take(2);
  pass(9s);
  CHECK(engine->renew({{held}}).lost.empty());
  pass(9s);
  CHECK(all() == Numbers{3});
  pass(1s);
  change(wire::Complete{held});
  CHECK(all() == Numbers{1, 2, 3});
  CHECK(refusal({.guards = {wire::Holds{held}}}) == Code::lapsed);
}

TEST_CASE_FIXTURE(OneSpace, "a restart gives a claim a fresh lease, and drops fleeting tuples") {
  out(1);
  take();
  change(wire::Put{.space = "s", .tuple = {2}, .fleeting = true});
  pass(9s);
  restart();
  pass(9s);
  CHECK(all().empty());
  pass(1s);
  CHECK(all() == Numbers{1});
}

TEST_CASE_FIXTURE(OneSpace, "a keyed tuple is replaced only under its current version") {
  const wire::TupleId old = out(1, "k");
  const wire::TupleId current = out(2, "k");
  const auto replace = [&](wire::TupleId version) {
    return refusal({{wire::HasVersion{"s", "k", version}}, {wire::Put{"s", {3}, "k"}}});
  };
  CHECK(replace(old) == Code::conflict);
  CHECK(replace(wire::TupleId::none) == Code::conflict);
  CHECK(replace(current) == std::nullopt);
  CHECK(all() == Numbers{3});
}

TEST_CASE_FIXTURE(OneSpace, "a batch that is refused changes nothing") {
  out(1);
  CHECK(refusal({.changes = {wire::Erase{"s"}, wire::Put{"s", {2}}, wire::Put{"gone", {3}}}}) ==
        Code::no_space);
  CHECK(refusal({.changes = {wire::DropSpace{"s"}, wire::Put{"s", {2}}}}) == Code::no_space);
  CHECK(all() == Numbers{1});
}

TEST_CASE_FIXTURE(OneSpace, "removing a space fails its waiters and refuses later writes") {
  const auto taker = claim({.spaces = {"s"}});
  change(wire::DropSpace{"s"});
  CHECK(std::get<wire::Failure>(answers().at(taker)).code == Code::no_space);
  CHECK(refusal_of(wire::Put{"s", {1}}) == Code::no_space);
}

TEST_CASE_FIXTURE(OneSpace, "a shunned device gets a tuple only once the wait is over") {
  const auto shunned = claim({.spaces = {"s"}, .limit = 2}, "a");
  const auto other = claim({.spaces = {"s"}}, "b");
  for (const int number : {1, 2}) {
    change(wire::Put{.space = "s", .tuple = {number}, .shun = {"a"}, .shun_for = 3s});
  }
  CHECK(answer(other) == Numbers{1});
  CHECK_FALSE(answers().contains(shunned));
  pass(3s);
  CHECK(answer(shunned) == Numbers{2});
}

TEST_CASE_FIXTURE(OneSpace, "a follower sees a tuple that is taken at once") {
  const auto taker = claim({.spaces = {"s"}});
  const auto follower = read({.space = "s", .follow = true});
  out(1);
  CHECK(answer(taker) == Numbers{1});
  CHECK(answer(follower) == Numbers{1});
}

TEST_CASE_FIXTURE(OneSpace, "a page stops at its limit, and its cursor leads to the rest") {
  constexpr auto kPage = static_cast<std::int64_t>(wire::limits::kPageTuples);
  for (std::int64_t number = 0; number <= kPage; ++number) out(number);
  const auto request = read({.space = "s", .limit = 2 * kPage});
  const auto page = std::get<wire::Page>(answers().at(request));
  CHECK(std::ssize(page.entries) == kPage);
  CHECK(page.more);
  CHECK(answer(read({.space = "s", .after = page.cursor})) == Numbers{kPage});
}

TEST_CASE_FIXTURE(OneSpace, "each limit on a tuple holds at its edge and refuses one past it") {
  using namespace wire::limits;
  const auto nested = [](std::size_t depth) {
    wire::List list(1);
    for (; depth > 1; --depth) list = wire::List(1, wire::Value(list));
    return list;
  };
  for (const std::size_t past : {0U, 1U}) {
    const auto expected = past == 0 ? std::nullopt : std::optional(Code::bad_input);
    const std::string name(kNameBytes + past, 'n');
    // The list and the bytes take 6 bytes of headers.
    const wire::Bytes large{std::string(kTupleBytes - 6 + past, 'x')};
    CHECK(refusal_of(wire::Put{"s", {large}}) == expected);
    CHECK(refusal_of(wire::Put{"s", wire::Tuple(kTupleFields + past)}) == expected);
    CHECK(refusal_of(wire::Put{"s", wire::Tuple(1 - past)}) == expected);
    CHECK(refusal_of(wire::Put{"s", nested(kTupleDepth + past)}) == expected);
    CHECK(refusal_of(wire::Put{"s", {1}, name}) == expected);
    CHECK(refusal_of(wire::MakeSpace{name}) == expected);
  }
  CHECK_NOTHROW(restart());
  CHECK_NOTHROW(engine->count({"s", wire::Template(kTupleFields, wire::Any{})}));
  CHECK_THROWS(engine->count({"s", wire::Template(kTupleFields + 1, wire::Any{})}));
  CHECK_NOTHROW(claim({.spaces = {"s"}, .lease = kLongest}));
  CHECK_THROWS(claim({.spaces = {"s"}, .lease = kLongest + 1us}));
  CHECK_THROWS(claim({.spaces = {"s"}, .lease = 0s}));
  CHECK_THROWS(read({.space = "s", .limit = 0}));
}

}  // namespace
}  // namespace skep::test
