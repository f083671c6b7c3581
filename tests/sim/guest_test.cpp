// What the server lets a guest do, whatever program the guest runs.

#include <doctest/doctest.h>

#include <algorithm>

#include "client/job_tuples.hpp"
#include "composer/reputations.hpp"
#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

const client::Terms kOpenToGuests{.needs = {.guests = true}};

struct GuestGrid : ToyGrid {
  GuestGrid() {
    grid.pair({.name = "guest", .guest = true, .inviter = "client"});
    guest.emplace(grid.loop(), grid.links_for("guest"));
  }

  template <class Request>
  wire::Expected<typename Request::Reply> ask(client::Grid& who, Request request) {
    std::optional<wire::Expected<typename Request::Reply>> reply;
    who.root().call(std::move(request), [&](auto outcome) { reply.emplace(std::move(outcome)); });
    await([&] { return reply.has_value(); });
    return std::move(*reply);
  }

  template <class Request>
  bool refused(Request request) {
    return ask(*guest, std::move(request)).failed_with(wire::Code::refused);
  }

  /// Posts a job, and has it split by a worker that then leaves its tasks alone.
  client::Run offer(const Toy& toy, const client::Terms& terms) {
    time = [](const Start&) { return 1h; };
    start_worker("splitter", 16);
    const client::Job job = post(toy, terms);
    pass(1s);
    grid.stop_device("splitter");
    const wire::Page page = *ask(owner, client::read_key(client::kJobsSpace, job.id()));
    return client::bodies_of<client::Record>(page.entries).at(0).run;
  }

  wire::BlobRef input_of(const client::Run& run) {
    return client.job(run.job).order().inputs.at(0).blob.value();
  }

  client::Grid owner{grid.loop(), grid.links_for("owner")};
  std::optional<client::Grid> guest;
};

TEST_CASE_FIXTURE(GuestGrid,
                  "a guest reads no tuple or blob but those of the tasks that it holds") {
  client.space().out({"secret", 1});
  const client::Run closed = offer({.tasks = 3}, {});
  const client::Run open = offer({}, kOpenToGuests);
  for (const std::string& space :
       {std::string("default"), client::kJobsSpace, client::kMembersSpace, client::kPresenceSpace,
        client::kPatchesSpace, client::kTicketsSpace, closed.task_space(), open.job_space(),
        open.report_space()}) {
    CAPTURE(space);
    CHECK(refused(client::read_now(space)));
    CHECK(refused(wire::Count{space}));
    CHECK(refused(wire::Await{space}));
    CHECK(refused(wire::Claim{.spaces = {open.task_space(), space}}));
    CHECK(refused(wire::Batch{.guards = {wire::HasVersion{space, "order"}}}));
  }
  CHECK(ask(*guest, wire::BlobRead{input_of(open), 0, 1}).failed_with(wire::Code::lapsed));
  CHECK(refused(wire::Claim{.spaces = {open.task_space()}, .seize = "1.0"}));
  CHECK(ask(*guest, wire::Claim{.spaces = {open.task_space()}})->entries.size() == 1);
  CHECK(ask(*guest, wire::BlobRead{input_of(open), 0, 1})->data.bytes().size() == 1);
  CHECK(ask(*guest, wire::BlobRead{input_of(closed), 0, 1}).failed_with(wire::Code::lapsed));
}

TEST_CASE_FIXTURE(GuestGrid, "a guest writes nothing that could make a device run something") {
  const client::Run run = offer({}, kOpenToGuests);
  ask(*guest, wire::Claim{.spaces = {run.task_space()}});
  const client::Presence host{.name = "guest", .roles = {client::Role::composer}, .guest = true};
  for (const wire::Change& change : std::vector<wire::Change>{
           client::put_keyed(client::kJobsSpace, "mine", client::Record{.kind = "run"}),
           client::put_keyed(client::kTicketsSpace, "mine", client::Ticket{run}),
           client::put_keyed(client::kPatchesSpace, run.key(),
                             client::Patch{.run = run, .kind = "run"}),
           client::put_keyed(run.task_space(), "1.0", client::Offer{}),
           client::put_keyed(run.job_space(), "checkpoint.1.0", client::Checkpoint{}),
           client::put_keyed(client::kMembersSpace, "00", client::Invited{}),
           client::put_keyed(client::kPresenceSpace, "guest", host),
           client::put_report(run, {.result = {.stage = 1, .device = "splitter"}, .guest = true}),
           client::put_report(run, {.result = {.stage = 1, .device = "guest"}}),
           wire::MakeSpace{"mine"}, wire::DropSpace{run.task_space()},
           wire::Erase{run.task_space()}}) {
    CHECK(refused(wire::Batch{.changes = {change}}));
  }

  const auto report = [&](std::int64_t stage, std::int64_t task, std::vector<wire::Piece> outputs) {
    const client::Result result{
        .stage = stage, .task = task, .device = "guest", .outputs = std::move(outputs)};
    return ask(
        *guest,
        wire::Batch{.changes = {client::put_report(run, {.result = result, .guest = true})}});
  };
  CHECK(report(client::kSplitStage, 0, {}).failed_with(wire::Code::lapsed));
  CHECK(report(1, 1, {}).failed_with(wire::Code::lapsed));
  CHECK(report(1, 0, {wire::Piece::of(input_of(run))}).failed_with(wire::Code::missing_blob));
  CHECK(static_cast<bool>(report(1, 0, {})));
}

TEST_CASE_FIXTURE(GuestGrid,
                  "a guest works only on jobs that allow it, and one wrong result bars it") {
  start_worker("guest");
  start_worker("own");
  const auto guest_starts = [&] {
    return std::ranges::count(std::exchange(starts, {}), "guest", &Start::device);
  };
  expect_answer(post());
  CHECK(guest_starts() == 0);
  expect_answer(post({}, kOpenToGuests));
  CHECK(guest_starts() > 0);

  fault = [](const Start& start) { return start.device == "guest" ? Fault::wrong : Fault::none; };
  const Toy toy{.tasks = 10};
  expect_answer(post(toy, kOpenToGuests), toy);
  CHECK(guest_starts() <= 2);
  CHECK(refused(wire::Claim{.spaces = {offer({}, kOpenToGuests).task_space()}}));
}

TEST_CASE_FIXTURE(GuestGrid, "a guest whose lease lapses while it fetches stays in the job") {
  const client::Job job = client.job(offer({.tasks = 1}, kOpenToGuests).job);
  time = [](const Start&) { return 1s; };
  // The link fails at the first read of a blob. When it is back, claims are slower than reads, so
  // that the read finds the task no longer held, and the guest then claims it anew.
  bool asked = false;
  grid.set_weather([&](const wire::MemoryNetwork::Passage& passage) -> std::vector<wire::Duration> {
    const auto is = [&](std::string_view type) {
      return passage.frame.find(type) != std::string_view::npos;
    };
    if (passage.device != sim::MemoryGrid::key_of("guest")) return {0s};
    if (!is("blob_read")) return {is("claim") ? 3s : is("batch") ? 4s : 0s};
    if (std::exchange(asked, true)) return {0s};
    grid.cut("guest", true);
    return {};
  });
  start_worker("guest");
  await([&] { return asked; });
  pass(30s);
  grid.cut("guest", false);
  await([&] { return job.status().tasks.done > 0 || !job.status().excluded.empty(); });
  CHECK(job.status().excluded.empty());
}

TEST_CASE_FIXTURE(GuestGrid, "revoking a device revokes the guests that it invited") {
  CHECK(static_cast<bool>(ask(*guest, wire::Renew{})));
  grid.client("owner").revoke("client");
  CHECK(refused(wire::Renew{}));
}

TEST_CASE_FIXTURE(GuestGrid, "a guest has only so much pinned at a time, and is in no cluster") {
  ask(*guest, wire::Claim{.spaces = {offer({}, kOpenToGuests).task_space()}});
  const auto upload = [](std::int64_t pin) {
    return wire::BlobOffer{{{.size = space::BlobService::kMostUnprovenBytes}, wire::PinId{pin}}};
  };
  CHECK_FALSE(refused(upload(1)));
  CHECK_FALSE(refused(upload(1)));
  CHECK(refused(upload(2)));
  ask(*guest, wire::Batch{.unpin = {wire::PinId{1}}});
  CHECK_FALSE(refused(upload(2)));

  client::Presence presence{.name = "guest", .guest = true};
  presence.condition.trust = client::kGuestTrust;
  const auto announce = [&] {
    return wire::Batch{.changes = {client::put_keyed(client::kPresenceSpace, "guest", presence)}};
  };
  CHECK_FALSE(refused(announce()));
  presence.cluster = "mine";
  CHECK(refused(announce()));
}

TEST_CASE_FIXTURE(GuestGrid, "right results that follow a wrong one do not lift a guest's bar") {
  composer::Reputations reputations(owner);
  reputations.note({"guest", true}, {.wrong = 1});
  pass(1s);
  reputations.note({"guest", true}, {.right = 100});
  pass(1min);
  CHECK(refused(wire::Renew{}));
  ask(owner, wire::Batch{.changes = {wire::Remove{client::kReputationsSpace, "guest"}}});
  CHECK_FALSE(refused(wire::Renew{}));
}

}  // namespace
}  // namespace skep::test
