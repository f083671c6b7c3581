// The manual, completion, and pilots against a stand-in for Slurm. scripts/check-platforms has the
// real one.

#include <csignal>
#include <filesystem>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

TEST_CASE("the man page and the command reference are those that the program makes") {
  TestGrid grid;
  CHECK_MESSAGE(grid.skep({"--manual", "man"}).out == read_file(SKEP_SOURCE "/packaging/skep.1"),
                "run: skep --manual man >packaging/skep.1");
  CHECK_MESSAGE(
      grid.skep({"--manual", "markdown"}).out == read_file(SKEP_SOURCE "/docs/commands.md"),
      "run: skep --manual markdown >docs/commands.md");
}

TEST_CASE("completion offers commands and options, and otherwise leaves it to the shell") {
  TestGrid grid;
  CHECK(grid.skep({"--complete", "mat"}).out == "matmul\tMultiply two matrices\n");
  CHECK(grid.skep({"--complete", "service", "install", "work", "--al"})
            .out.starts_with("--allow-commands\t"));
  CHECK(grid.skep({"--complete", "fft", "so"}).out.empty());
  CHECK(grid.skep({"--complete", "run", "--", "ls", "--"}).out.empty());
}

TEST_CASE("a worker exits when it is idle, and not within a long task") {
  TestGrid grid({"--slots", "0"});
  const std::string job = grid.post({"run", "--", "sleep", "6"});
  CHECK_EXIT(grid.start_worker("a", {"--allow-commands", "--idle-exit", "4s"}).wait(), 0);
  eventually("the job is done", [&] { return grid.status(job).state == "done"; });
}

TEST_CASE("a pilot that cannot be submitted is revoked, and the next try waits") {
  TestGrid grid({"--slots", "0"});
  write_file(grid / "bin/squeue", "#!/bin/sh\n", 0755);
  write_file(grid / "bin/sbatch", "#!/bin/sh\necho 'no such partition' >&2; exit 1\n", 0755);
  grid.post({"factor", "91"});
  const auto keeper = grid.start_as("client", {"pilots", "slurm", "--max", "5", "--interval", "1s"},
                                    {"PATH=" + grid / "bin"});
  eventually("it has tried twice", [&] {
    return keeper->err().find("no such partition. The next try is in 10") != std::string::npos;
  });
  keeper->signal(SIGTERM);
  CHECK_EXIT(keeper->wait(), 0);
  CHECK(grid.skep({"devices"}).out.find("pilot-") == std::string::npos);
  CHECK(files_below(grid.home("client") + "/pilots").empty());
}

TEST_CASE("a dry run prints a script in which options stay words") {
  TestGrid grid;
  wire::make_folders(grid.folder());
  std::filesystem::create_symlink(SKEP_TRIAL_KERNEL, grid / "it's $HOME");
  const Ended ended = grid.skep(
      {"pilots", "slurm", "--max", "1", "--dry-run", "--kernel", "it's $HOME", "--slots", "3"});
  CHECK_EXIT(ended, 0);
  CHECK(ended.out.find(R"(work --idle-exit 1m '--slots' '3' '--kernel' 'it'\''s $HOME' &)") !=
        std::string::npos);
  CHECK_EXIT(grid.skep({"pilots", "slurm", "--dry-run"}), 2);
  CHECK(grid.skep({"pilots", "slurm", "--max", "1", "--dry-run", "--", "--array=1-5"})
            .said("--array"));
}

}  // namespace
}  // namespace skep::test
