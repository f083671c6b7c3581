#include "coordinator/pilot_policy.hpp"

#include <doctest/doctest.h>

namespace skep::coordinator {
namespace {

client::Abilities factoring(std::int64_t slots) {
  return {.slots = slots, .kinds = {{"factor", 1}}};
}

client::Presence executer_with(std::int64_t slots) {
  return {.name = "desk", .roles = {client::Role::executer}, .abilities = factoring(slots)};
}

client::Patch backlog_of(std::int64_t tasks, const std::string& kind = "factor") {
  return {.kind = kind, .outlook = {.tasks = tasks}};
}

TEST_CASE("pilots are wanted for the tasks that other devices have no slot for") {
  PilotPolicy policy(10, factoring(1));
  const std::vector desk{executer_with(4)};
  CHECK(policy.wanted({}, desk, {}) == 0);
  CHECK(policy.wanted(std::vector{backlog_of(4)}, desk, {}) == 0);
  CHECK(policy.wanted(std::vector{backlog_of(4), backlog_of(3)}, desk, {}) == 3);
  CHECK(policy.wanted(std::vector{backlog_of(1000)}, desk, {}) == 10);
  CHECK(policy.wanted(std::vector{backlog_of(21)}, desk, std::vector{executer_with(8)}) == 3);
}

TEST_CASE("no pilot is wanted for a job that it could not run") {
  PilotPolicy policy(10, factoring(1));
  client::Patch confined = backlog_of(100);
  confined.terms.needs.on = {"desk"};
  CHECK(policy.wanted(std::vector{confined, backlog_of(100, "run")}, {}, {}) == 0);
  client::Patch wide = backlog_of(2);
  wide.terms.needs.slots = 16;
  CHECK(policy.wanted(std::vector{wide}, {}, {}) == 2);
  CHECK(policy.wanted(std::vector{wide}, {}, std::vector{executer_with(8)}) == 0);
}

TEST_CASE("the pause after failures doubles up to ten minutes, and ends once a pilot works") {
  using namespace std::chrono_literals;
  PilotPolicy policy(1, {});
  const wire::Instant now;
  CHECK(policy.failed(now) == 5s);
  CHECK(policy.failed(now) == 10s);
  CHECK_FALSE(policy.may_submit(now + 9s));
  CHECK(policy.may_submit(now + 10s));
  for (int i = 0; i < 20; ++i) policy.failed(now);
  CHECK(policy.failed(now) == 10min);
  policy.succeeded();
  CHECK(policy.failed(now) == 5s);
}

}  // namespace
}  // namespace skep::coordinator
