#include <fmt/core.h>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

/// RSA-100, which nothing here can factor.
const std::string kHopeless =
    "1522605027922533360535618378132637429718068114961380688657908494580122963258952897654000350692"
    "006139";

TEST_CASE("with no grid, the three jobs run on a private one that leaves nothing behind") {
  TestGrid grid;
  CHECK(grid.skep({"factor", "+7", "012", "2^64+1"}).out ==
        "7: 7\n12: 2 2 3\n18446744073709551617: 274177 67280421310721\n");
  write_file(grid / "a.csv", "1,2,0\n3,4,0\n5,6,1\n");
  CHECK(grid.skep({"matmul", "a.csv", "a.csv"}).out ==
        "7.0,10.0,0.0\n15.0,22.0,0.0\n28.0,40.0,1.0\n");
  write_file(grid / "wave.txt", "1\n0\n-1\n0\n1\n0\n-1\n0\n");
  const Ended peaks = grid.skep({"fft", "wave.txt", "--rate", "400", "--plot", "wave.svg"});
  CHECK(peaks.out.find(" 100 ") != std::string::npos);
  CHECK(read_file(grid / "wave.svg").find("<svg") != std::string::npos);
  CHECK(!exists(grid.home("client")));
  CHECK(files_below(grid.folder() + "/../tmp").empty());
  CHECK_EXIT(grid.skep({"factor", "6", "--detach"}), 2);
}

TEST_CASE("bad input gets a clear message and exit 2, and no job is posted") {
  TestGrid grid({"--slots", "1"});
  write_file(grid / "wide.csv", "1,2,3\n4,5,6\n");
  write_file(grid / "square.csv", "1,2,0\n3,4,0\n5,6,1\n");
  REQUIRE(grid.skep({"matmul", "square.csv", "square.csv", "-o", "whole.npy", "--local"}).exit ==
          0);
  const std::string whole = read_file(grid / "whole.npy");
  write_file(grid / "cut.npy", whole.substr(0, whole.size() - 9));

  const std::vector<std::pair<Words, std::string>> cases{
      {{"matmul", "wide.csv", "wide.csv"}, "2 x 3"},
      {{"matmul", "cut.npy", "square.csv"}, "cut.npy"},
      {{"fft", "absent.wav"}, "absent.wav"},
      {{"factor", "12x"}, "12x"},
      {{"matmul", "square.csv", "square.csv", "-o", "no/such/folder.npy"}, "cannot write"},
      {{"matmul", "square.csv", "square.csv", "-o", "c.xlsx"}, ".npy"},
      {{"matmul", "square.csv", "square.csv", "-o", "c.npy", "--detach"}, "skep result"},
      {{"fft", "square.csv", "--plot", "/proc/plot.svg"}, "cannot write"},
      {{"factor", "6", "--timeout", "soon"}, "--timeout"},
      {{"factor", "6", "--on", "nobody"}, "nobody"},
      {{"factor", "6", "--bogus"}, "--help"},
      {{"status", "nosuch"}, "no job nosuch"}};
  for (const auto& [command, expected] : cases) {
    const Ended ended = grid.skep(command);
    CHECK_EXIT(ended, 2);
    CHECK_MESSAGE(ended.said(expected), ended.err);
  }
  CHECK(grid.skep({"jobs", "--json"}).line() == "[]");
  CHECK(files_below(grid.folder()) == Words{"cut.npy", "square.csv", "whole.npy", "wide.csv"});

  const Ended mixed = grid.skep({"factor"}, "6 six 10");
  CHECK_EXIT(mixed, 2);
  CHECK(mixed.out == "6: 2 3\n10: 2 5\n");
}

TEST_CASE("a detached job waits for a worker, says so, and its answer stays until it is removed") {
  TestGrid grid({"--slots", "0"});
  const std::string first = grid.post({"factor", "15"});
  const std::string second = grid.post({"factor", "21"});
  CHECK(grid.status(first).state == "queued");
  CHECK(grid.status(first).waiting_for.value_or("").find("no executer") != std::string::npos);
  grid.start_worker("pi");
  CHECK_EXIT(grid.skep({"wait", first}), 0);
  CHECK(grid.skep_as("root", {"result", second}).out == "21: 3 7\n");

  const auto jobs = wire::from_value<std::vector<Status>>(grid.skep({"jobs", "--json"}).json());
  REQUIRE(jobs.size() == 2);
  CHECK(jobs[0].id == second);
  CHECK(jobs[1].devices.at(0).name == "pi");
  CHECK(jobs[1].tasks.done == jobs[1].tasks.total);
  CHECK_EXIT(grid.skep({"rm", first}), 0);
  CHECK_EXIT(grid.skep({"result", first}), 2);
}

TEST_CASE("posting the same job again under its id makes no second job") {
  TestGrid grid({"--slots", "1"});
  CHECK(grid.post({"factor", "15", "--id", "mine"}) == "mine");
  CHECK(grid.skep({"factor", "15", "--id", "mine"}).out == "15: 3 5\n");
  const Ended other = grid.skep({"factor", "16", "--id", "mine"});
  CHECK_EXIT(other, 2);
  CHECK(other.said("a different job"));
  CHECK(grid.skep({"jobs", "--json"}).json().as<wire::List>().size() == 1);
}

TEST_CASE("a job that runs out of time prints what is known, with the rest in brackets") {
  TestGrid grid({"--slots", "1"});
  const Ended ended =
      grid.skep({"factor", "10", "6*" + kHopeless, "--timeout", "4s", "--id", "hard"});
  CHECK_EXIT(ended, 1);
  CHECK(ended.out.starts_with("10: 2 5\n"));
  CHECK(ended.out.ends_with(fmt::format(": 2 3 [{}]\n", kHopeless)));
  CHECK(grid.status("hard").state == "cancelled");
  CHECK_EXIT(grid.skep({"wait", grid.post({"factor", kHopeless, "--timeout", "200ms"})}), 1);
}

TEST_CASE("Ctrl-C cancels only in the command that posted the job, and a hang-up never does") {
  TestGrid grid({"--slots", "1"});
  const Words command{"factor", "6", kHopeless, "--id", "hard"};
  for (const auto& [words, signal] :
       {std::pair{command, SIGTERM}, {command, SIGINT}, {{"result", "hard"}, SIGINT}}) {
    const auto client = grid.start(words);
    client->await_output("6: 2 3");
    client->signal(signal);
    CHECK_EXIT(client->wait(), 128 + signal);
    CHECK(grid.status("hard").state == "running");
  }
  grid.skep({"rm", "hard"});

  const auto poster = grid.start(command);
  poster->await_output("6: 2 3");
  poster->signal(SIGINT);
  CHECK_EXIT(poster->wait(), 130);
  CHECK(grid.status("hard").state == "cancelled");
  CHECK(grid.skep({"factor", "9"}).out == "9: 3 3\n");
}

TEST_CASE("every command's help has an example") {
  TestGrid grid;
  for (const char* command : {"serve",
                              "work",
                              "join",
                              "invite",
                              "devices",
                              "revoke",
                              "factor",
                              "fft",
                              "matmul",
                              "run",
                              "jobs",
                              "status",
                              "wait",
                              "result",
                              "logs",
                              "cancel",
                              "retry",
                              "rm",
                              "tuple",
                              "tuple in",
                              "doctor",
                              "leave",
                              "pause",
                              "resume",
                              "sim",
                              "topology",
                              "submit",
                              "service",
                              "service install work",
                              "backup",
                              "restore",
                              "pilots slurm"}) {
    Words words = wire::split(command, ' ');
    words.emplace_back("--help");
    const Ended ended = grid.skep(words);
    CHECK_EXIT(ended, 0);
    CHECK_MESSAGE(ended.out.find(fmt::format("Examples:\n  skep {}", command)) != std::string::npos,
                  command);
  }
}

}  // namespace
}  // namespace skep::test
