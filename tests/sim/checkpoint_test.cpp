// Attempts at one task that save its checkpoint in turn.
#include <doctest/doctest.h>

#include "sim/memory_grid.hpp"
#include "worker/checkpoints.hpp"

namespace skep::test {
namespace {

using namespace std::chrono_literals;

struct Attempts {
  Attempts() {
    links.root().commit(
        {.changes = {wire::MakeSpace{run.job_space()}, wire::MakeSpace{run.report_space()}}});
  }

  /// One attempt resumes, and then saves `state`. Gives what it resumed from.
  std::string resume_and_save(std::int64_t claim, const std::string& state) {
    worker::Checkpoints checkpoints(links, blobs, run, {.attempt = wire::ClaimId{claim}});
    std::string resumed;
    bool saved = false;
    checkpoints.load([&](const std::optional<wire::Piece>& content) {
      if (content) resumed = content->bytes.data;
      checkpoints.save(wire::Content::of(state));
      checkpoints.when_saved([&] { saved = true; });
    });
    REQUIRE(grid.loop().run_until([&] { return saved; }, 1min));
    return resumed;
  }

  sim::MemoryGrid grid{{}};
  client::Grid links{grid.loop(), grid.links_for("laptop")};
  std::unique_ptr<space::BlobStore> cache = space::make_blob_table({}, [] { return 1 << 30; });
  client::Blobs blobs{links, *cache, {}, {}};
  client::Run run{.uid = "uid", .results = links.root_id(), .work = links.root_id()};
};

TEST_CASE_FIXTURE(Attempts, "an earlier attempt that starts late saves nothing over a later one") {
  resume_and_save(20, "later");
  CHECK(resume_and_save(10, "earlier") == "later");
  CHECK(resume_and_save(30, "latest") == "later");
  CHECK(resume_and_save(40, "") == "latest");
}

TEST_CASE_FIXTURE(Attempts, "once tasks have moved, claims on their old server are the earlier") {
  const wire::ServerId old{7};
  run.work = old;
  resume_and_save(900, "before");
  run.work = run.results;
  CHECK(resume_and_save(10, "after") == "before");
  run.work = old;
  resume_and_save(901, "stale");
  CHECK(resume_and_save(902, "") == "after");
}

}  // namespace
}  // namespace skep::test
