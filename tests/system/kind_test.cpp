// Kinds and bulk-synchronous programs that a user has written. kernel/main.cpp has them.

#include <csignal>
#include <filesystem>

#include "tests/system/test_grid.hpp"
#include "wire/json.hpp"

namespace skep::test {
namespace {

const Words kWithKernel{"--kernel", SKEP_TRIAL_KERNEL, "--slots", "1", "--lease", "1s"};

/// For each process, the device of each superstep after the first.
std::vector<Words> places_in(const Ended& ended) {
  CHECK_EXIT(ended, 0);
  return wire::from_value<std::vector<Words>>(ended.json());
}

std::int64_t processes_on(const std::vector<Words>& places, const std::string& device,
                          std::size_t superstep) {
  return std::ranges::count(places, device,
                            [&](const Words& of_one) { return of_one.at(superstep - 1); });
}

TEST_CASE(
    "a kind that crashes, hangs or throws fails its own job with the reason, and nothing else") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", {"--kernel", SKEP_TRIAL_KERNEL, "--slots", "8"});
  const std::string bystander =
      grid.post({"submit", "patient", "saved=" + grid.mark("on-"), "go=" + grid.mark("go")});
  eventually("the bystander runs", [&] { return exists(grid.mark("on-a")); });
  const std::map<std::string, std::string> reasons{
      {"crash", "Segmentation fault"}, {"exit", "exited"},     {"hang", "it hung"},
      {"throw", "out of cheese"},      {"refuse", "not that"}, {"lack", "no dongle"}};
  for (const std::string where : {"split", "execute", "compose", "superstep"}) {
    for (const auto& [fault, reason] : reasons) {
      const Ended ended =
          grid.skep({"submit", where == "superstep" ? "faulty-bsp" : "faulty", "fault=" + fault,
                     "where=" + where, "--task-timeout", fault == "hang" ? "300ms" : "1m"});
      CHECK_EXIT(ended, fault == "refuse" ? 2 : 1);
      CHECK_MESSAGE(ended.said(reason), (where + ": " + ended.err));
    }
  }
  const Ended stray = grid.skep({"submit", "faulty-bsp", "fault=stray"});
  CHECK(stray.said("in superstep 1 failed"));
  CHECK(stray.said("there are only 0 to 1"));
  write_file(grid.mark("go"), "");
  CHECK(grid.skep({"result", bystander}).out == "a ");
  CHECK(grid.skep({"factor", "91"}).out == "91: 7 13\n");
}

TEST_CASE("a user's task resumes from its checkpoint on another device") {
  TestGrid grid({"--slots", "0"});
  Process& first = grid.start_worker("a", kWithKernel);
  const std::string job =
      grid.post({"submit", "patient", "saved=" + grid.mark("on-"), "go=" + grid.mark("go")});
  eventually("it runs", [&] { return exists(grid.mark("on-a")); });
  first.signal(SIGTERM);
  CHECK_EXIT(first.wait(), 0);
  grid.start_worker("plain");
  CHECK(grid.status(job).waiting_for.value_or("").find("--kernel") != std::string::npos);
  write_file(grid.mark("go"), "");
  grid.start_worker("b", kWithKernel);
  CHECK(grid.skep({"result", job}).out == "a b ");
}

TEST_CASE("a long task among brief ones holds none of them back, and keeps its checkpoints") {
  TestGrid grid({"--slots", "0"});
  Process& first = grid.start_worker("a", {"--kernel", SKEP_TRIAL_KERNEL, "--slots", "2"});
  const wire::Map marks{{"saved", grid.mark("on-")}, {"go", grid.mark("go")}};
  const std::string job =
      grid.post({"submit", "brief", "odd=4321", "patient=" + wire::to_json(marks)});
  eventually("all others are done", [&] { return grid.status(job).tasks.done == 5999; });
  std::filesystem::remove(grid.mark("on-a"));
  eventually("it runs by itself", [&] { return exists(grid.mark("on-a")); });
  first.signal(SIGTERM);
  CHECK_EXIT(first.wait(), 0);
  write_file(grid.mark("go"), "");
  grid.start_worker("b", kWithKernel);
  CHECK(grid.skep({"result", job}).out == "a b ");
  CHECK(grid.status(job).tasks.total == 6001);
  CHECK(grid.status(job).tasks.done == 6001);
}

TEST_CASE("the one task that fails among thousands of brief ones is named") {
  TestGrid grid(kWithKernel);
  for (const std::string fault : {"crash", "throw"}) {
    const Ended ended = grid.skep({"submit", "brief", "odd=4321", "fault=" + fault});
    CHECK_EXIT(ended, 1);
    CHECK_MESSAGE(ended.said("the task with index 4321 failed 3 times"), ended.err);
  }
}

TEST_CASE("results of any number and size are composed in order") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", kWithKernel);
  grid.start_worker("b", kWithKernel);
  write_file(grid / "in", "abc");
  // A thousand of the second size are more than any one tuple holds.
  for (const auto& [tasks, bytes] : {std::pair(0, 0), {1000, 6000}, {3, 1 << 20}}) {
    const Ended ended = grid.skep({"submit", "padded", "tasks=" + std::to_string(tasks),
                                   "bytes=" + std::to_string(bytes), "--input", "in", "--id",
                                   "j" + std::to_string(tasks)});
    CHECK_EXIT(ended, 0);
    CHECK(ended.json() == wire::List(static_cast<std::size_t>(tasks), bytes + 3));
  }
  CHECK(grid.skep({"submit", "padded", "tasks=1", "--input", "job:j0/input.1"}).out == "[3]\n");
  CHECK(grid.skep({"submit", "padded", "tasks=1", "--input", "job:j0"}).out == "[3]\n");
}

TEST_CASE("bad arguments and bad kernel programs get a clear message and exit 2") {
  TestGrid grid(kWithKernel);
  const std::vector<std::pair<Words, std::string>> cases{
      {{"submit", "nothing"}, "baton, brief, factor"},
      {{"submit", "factor"}, "skep factor"},
      {{"submit", "padded", "tusks=1"}, "takes tasks, bytes"},
      {{"submit", "padded", "tasks=many"}, "tasks"},
      {{"submit", "padded", "tasks=1"}, "--input"},
      {{"submit", "padded", "file"}, "NAME=VALUE"},
      {{"submit", "padded", "--input", "none"}, "none"},
      {{"submit", "padded", "--guests"}, "--guests"},
      {{"submit", "padded", "--kernel", "none"}, "no such file"},
      {{"submit", "padded", "--kernel", "/bin/true"}, "skep::serve"},
      {{"work", "--kernel", "none"}, "no such file"}};
  for (const auto& [words, said] : cases) {
    const Ended ended = grid.skep(words);
    CHECK_EXIT(ended, 2);
    CHECK_MESSAGE(ended.said(said), ended.err);
  }
  std::filesystem::copy_file(SKEP_TRIAL_KERNEL, grid / "copy");
  CHECK(grid.skep({"work", "--kernel", SKEP_TRIAL_KERNEL, "--kernel", "copy"}).said("already"));
  CHECK(grid.skep({"submit", "padded", "tasks=2000000"}).said("the most is"));
}

TEST_CASE("a message wakes a process that has finished, on a private grid too") {
  TestGrid grid;
  CHECK(grid.skep({"submit", "baton", "--kernel", SKEP_TRIAL_KERNEL}).line() ==
        R"(["2a2b","0a0b0a0b","1a1b"])");
}

TEST_CASE("processes stay where they are until a worker slows tenfold, and then they leave it") {
  TestGrid grid({"--slots", "0"});
  for (const char* name : {"a", "b", "c"}) grid.start_worker(name, kWithKernel);
  const std::vector<Words> places =
      places_in(grid.skep({"submit", "paced", "from=6", "supersteps=11", "slow=b"}));
  CHECK(processes_on(places, "b", 6) > 0);
  for (std::size_t superstep = 9; superstep <= 11; ++superstep) {
    CHECK(processes_on(places, "a", superstep) + processes_on(places, "c", superstep) == 6);
  }
}

TEST_CASE("processes resume from the last barrier when a worker and then the server are killed") {
  TestGrid grid({"--slots", "0", "--lease", "1s"});
  for (const char* name : {"a", "b"}) grid.start_worker(name, kWithKernel);
  const std::string job = grid.post(
      {"submit", "paced", "from=3", "supersteps=6", "stuck=b", "mark=" + grid.mark("stuck")});
  eventually("b is within a superstep", [&] { return exists(grid.mark("stuck")); });
  grid.kill("b");
  grid.kill("root");
  grid.restart("root");
  const std::vector<Words> places = places_in(grid.skep({"result", job}));
  CHECK(processes_on(places, "b", 2) > 0);
  for (const Words& of_one : places) {
    REQUIRE(of_one.size() == 6);
    CHECK(Words(of_one.begin() + 2, of_one.end()) == Words(4, "a"));
  }
  CHECK(grid.status(job).tasks.done == 6 * 7 + 1);
}

}  // namespace
}  // namespace skep::test
