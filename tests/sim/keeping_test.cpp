// What the grid will not let go of: answers that nobody has fetched, and results that nobody has
// checked.

#include <doctest/doctest.h>

#include "client/job_tuples.hpp"
#include "tests/sim/toy_grid.hpp"
#include "wire/codec.hpp"

namespace skep::test {
namespace {

struct Expiring {
  std::string name;
  std::string space;
  std::optional<wire::Duration> expires;
  SKEP_FIELDS(name, space, expires)
};

TEST_CASE_FIXTURE(ToyGrid, "an answer's thirty days begin when it is first fetched") {
  start_worker("pi");
  const client::Job job = post();
  expect_answer(job);
  // When the record and the job's space end, as the server has stored that.
  const auto ends = [&] {
    std::vector<wire::Duration> times;
    grid.store().load([&](std::int64_t /*id*/, const space::Row& row) {
      if (row.kind != space::RowKind::space && row.kind != space::RowKind::tuple) return;
      const auto stored = wire::from_value<Expiring>(wire::decode(row.body));
      if (stored.expires &&
          (stored.space == client::kJobsSpace || stored.name.starts_with("skep.job.")))
        times.push_back(std::chrono::round<std::chrono::days>(*stored.expires));
    });
    return times;
  };
  CHECK(ends().empty());
  job.note_fetched();
  CHECK(ends() == std::vector<wire::Duration>(2, std::chrono::days(30)));
}

TEST_CASE_FIXTURE(ToyGrid, "a result that cannot be checked for want of room waits until it can") {
  start_worker("pi");
  fault = [&](const Start& start) {
    return start.first_task() && first_task().size() == 1 ? Fault::wrong : Fault::none;
  };
  grid.store("composer").room = false;
  const client::Job job = post();
  pass(2min);
  CHECK(job.status().tasks.done == 0);
  CHECK(job.status().waiting_for.value_or("").find("check a result") != std::string::npos);
  grid.store("composer").room = true;
  expect_answer(job);
}

}  // namespace
}  // namespace skep::test
