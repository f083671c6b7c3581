#include <fmt/core.h>
#include <unistd.h>

#include "tests/system/test_grid.hpp"
#include "wire/keys.hpp"

namespace skep::test {
namespace {

/// A server that runs nothing, and two workers that run commands.
struct CommandGrid : TestGrid {
  CommandGrid() : TestGrid({"--slots", "0"}) {
    start_worker("a", {"--allow-commands"});
    start_worker("b", {"--allow-commands"});
  }
};

TEST_CASE("one line converts recordings with sox on two workers") {
  CommandGrid grid;
  const auto sox = [&](Words words) {
    words.insert(words.begin(), "sox");
    return Process(words, {}, grid.folder(), "").wait();
  };
  Words command{"run", "--id", "convert", "--each"};
  for (int i = 1; i <= 12; ++i) {
    command.push_back(fmt::format("take {}.wav", i));
    REQUIRE(sox({"-n", "-b", "16", command.back(), "synth", "10", "sine", std::to_string(100 * i)})
                .exit == 0);
  }
  command.insert(command.end(), {"-o", "out", "--", "sox", "{}", "{.}.flac"});
  CHECK_EXIT(grid.skep(command), 0);
  CHECK(files_below(grid / "out").size() == 12);
  CHECK((sox({"out/take 5.flac", "-t", "raw", "-"}).out ==
         sox({"take 5.wav", "-t", "raw", "-"}).out));
  CHECK(grid.status("convert").devices.size() == 2);
}

TEST_CASE("awkward names are only ever names, with and without a shell") {
  CommandGrid grid;
  const Words names{"$(touch x) 'a'.wav", "-n.wav", "`touch y`;touch z\".wav",
                    "caf\xc3\xa9 *\\.wav", "line\nend\xff.wav"};
  for (const std::string& name : names) write_file(grid / name, name);
  int number = 0;
  for (const Words& how :
       {Words{"--", "cp", "{}", "{.}.copy"}, Words{"--shell", "--", "cp {} {.}.copy"},
        Words{"--shell", "--", R"(cp "{}" '{.}.copy')"},
        Words{"--shell", "--", R"sh(printf %s "$(cat {})" > "{.}".copy)sh"},
        Words{"--shell", "--", R"(cp "$SKEP_ITEM" ./{.}.copy)"}}) {
    const std::string out = fmt::format("out{}", ++number);
    Words command{"run", "-o", out, "--each"};
    command.insert(command.end(), names.begin(), names.end());
    command.insert(command.end(), how.begin(), how.end());
    CHECK_EXIT(grid.skep(command), 0);
    CHECK(files_below(grid / out).size() == names.size());
    for (const std::string& name : names) {
      CHECK(read_file(grid / out + "/" + name.substr(0, name.size() - 4) + ".copy") == name);
    }
  }
}

TEST_CASE("files, stdout, stderr and exit codes reach another device after the client has left") {
  CommandGrid grid;
  const std::string large = wire::random_bytes(3 << 20);
  write_file(grid / "in/deep/b c.dat", large);
  write_file(grid / "in/a.dat", "");
  write_file(grid / "tools/bin/go",
             "#!/bin/sh\ncat \"$1\" tools/suffix > \"$1.out\"; chmod +x \"$1.out\"\n"
             "echo junk > tools/cache; echo \"did $1\"; echo \"warn $1\" >/dev/stderr\n"
             "[ -s \"$1\" ] || exit 7\n",
             0755);
  write_file(grid / "tools/suffix", "!");
  const std::string job =
      grid.post({"run", "--each", "in", "--send", "tools", "--", "tools/bin/go", "{}"});
  wire::remove_tree(grid / "in");

  REQUIRE(grid.skep_as("other", {"join", grid.invite()}).exit == 0);
  const Ended ended = grid.skep_as("other", {"result", job, "-o", "out"});
  CHECK_EXIT(ended, 1);
  CHECK(ended.out == "did in/a.dat\ndid in/deep/b c.dat\n");
  CHECK(ended.err.starts_with("warn in/a.dat\nwarn in/deep/b c.dat\n"));
  CHECK(ended.said("in/a.dat (on "));
  CHECK(ended.said("exited with code 7\n      warn in/a.dat"));
  CHECK(files_below(grid / "out") == Words{"in/a.dat.out", "in/deep/b c.dat.out", "tools/cache"});
  CHECK((read_file(grid / "out/in/deep/b c.dat.out") == large + "!"));
  CHECK(access((grid / "out/in/a.dat.out").c_str(), X_OK) == 0);
}

TEST_CASE("lines, ranges and sweeps give their items in order") {
  TestGrid grid;
  CHECK(grid.skep({"run", "--range", "-1..1", "--", "echo", "n={}", "{{}}", "{x}"}).out ==
        "n=-1 {} {x}\nn=0 {} {x}\nn=1 {} {x}\n");
  CHECK(grid.skep({"run", "--range", "09..10", "--shell", "--", "echo {} $SKEP_ITEM"}).out ==
        "09 09\n10 10\n");
  CHECK(grid.skep({"run", "--range", "1..2", "--shell", "--", "echo $(({} * ({} + 1)))"}).out ==
        "2\n6\n");
  CHECK(grid.skep({"run", "--param", "a=1,2", "--param", "b=x,y z", "--", "echo", "{a}{b}"}).out ==
        "1x\n1y z\n2x\n2y z\n");
  CHECK(grid.skep({"run", "--lines", "-", "--", "echo", "<{}>"},
                  "\xef\xbb\xbf"
                  "a b\r\n\r\n c\rd")
            .out == "<a b>\n< c>\n<d>\n");
  CHECK(grid.skep({"run", "--lines", "-", "--", "echo", "{}"}, std::string("\xff\xfe"
                                                                           "a\0\n\0b\0",
                                                                           8))
            .out == "a\nb\n");
  CHECK(grid.skep({"run", "--range", "1..3", "--header-once", "--shell", "--",
                   "echo n; sleep 0.$((3 - {})); echo {}"})
            .out == "n\n1\n2\n3\n");
  CHECK(grid.skep({"run", "--shell", "--", "ls -A | wc -l"}).out == "0\n");
  for (const Words& bad :
       {Words{"run"}, Words{"run", "echo"}, Words{"run", "--range", "3..1", "--", "true"},
        Words{"run", "--each", "absent", "--", "true"}, Words{"run", "--shell", "--", "a", "b"},
        Words{"run", "--range", "1..2", "--param", "a=1", "--", "true"},
        Words{"run", "-o", "/proc/out", "--", "true"},
        Words{"run", "--arch", "vax", "--", "true"}}) {
    CHECK_EXIT(grid.skep(bad), 2);
  }
}

TEST_CASE("absolute and climbing paths are named from below their common parent") {
  TestGrid grid;
  write_file(grid / "../data/x/a.txt", "a");
  write_file(grid / "../data/y/b.txt", "b");
  CHECK_EXIT(grid.skep({"run", "--each", "../data/x/a.txt", grid / "../data/y", "--", "cp", "{}",
                        "{.}.bak"}),
             0);
  CHECK(files_below(grid.folder()) == Words{"x/a.bak", "y/b.bak"});
}

TEST_CASE("every task finds what was sent as it was, whatever earlier tasks did to it") {
  TestGrid grid;
  write_file(grid / "kit/data", "abc");
  write_file(grid / "kit/other", "xyz");
  const Ended ended = grid.skep(
      {"run", "--range", "1..6", "--send", "kit", "--task-slots", "all", "--collect", "*.keep",
       "--shell", "--",
       "cat kit/*; ls; printf XYZ 1<>kit/data; rm kit/other; touch kit/new {}.keep {}.drop"});
  CHECK_EXIT(ended, 0);
  CHECK(ended.out == fmt::format("{0}{0}{0}{0}{0}{0}", "abcxyzkit\n"));
  CHECK(files_below(grid.folder()) ==
        Words{"1.keep", "2.keep", "3.keep", "4.keep", "5.keep", "6.keep", "kit/data", "kit/other"});
  CHECK(read_file(grid / "kit/data") == "abc");
}

TEST_CASE("no task finds what an earlier one left in or made of the checkpoint's folder") {
  TestGrid grid({"--slots", "1", "--allow-commands"});
  const std::string script = R"(folder=$(dirname "$SKEP_CHECKPOINT")
    echo $(stat -c %A "$folder") $(ls -A "$folder")
    case $SKEP_ITEM in
      1) touch "$SKEP_CHECKPOINT" "$folder/.draft" ;;
      2) chmod 500 "$folder" ;;
      3) rmdir "$folder"; ln -s task "$folder" ;;
    esac)";
  CHECK(grid.skep({"run", "--range", "1..5", "--", "sh", "-c", script}).out ==
        "drwx------\ndrwx------\ndrwx------\ndrwx------\ndrwx------\n");
}

TEST_CASE("an identical file is skipped, and on a clash both are kept") {
  TestGrid grid;
  const Words command{"run",     "--range", "1..2",
                      "--shell", "--",      "echo same > a.txt; echo {} > b.txt"};
  const Ended ended = grid.skep(command);
  CHECK_EXIT(ended, 1);
  CHECK(ended.said("b.2.txt"));
  grid.skep(command);
  CHECK(files_below(grid.folder()) == Words{"a.txt", "b.2.txt", "b.txt"});
  CHECK(read_file(grid / "b.txt") + read_file(grid / "b.2.txt") == "1\n2\n");
}

TEST_CASE("no link leads a returned file out of the output folder") {
  TestGrid grid;
  write_file(grid / "elsewhere/precious", "mine");
  wire::make_folders(grid / "out");
  REQUIRE(symlink("../elsewhere", (grid / "out/sub").c_str()) == 0);
  REQUIRE(symlink("../elsewhere/precious", (grid / "out/file").c_str()) == 0);
  const Ended ended = grid.skep(
      {"run", "-o", "out", "--shell", "--",
       "mkdir sub; echo x > sub/new; echo x > file; ln -s /etc/passwd leak; ln -s /etc etc"});
  CHECK_EXIT(ended, 1);
  CHECK(ended.said("sub/new was not delivered"));
  CHECK(ended.said("leak is a link"));
  CHECK(files_below(grid / "elsewhere") == Words{"precious"});
  CHECK(read_file(grid / "elsewhere/precious") == "mine");
  CHECK(files_below(grid / "out") == Words{".skep-replaced/file", "file"});
}

TEST_CASE("retry reruns only what failed, and replaces what the failure left") {
  CommandGrid grid;
  const Ended first =
      grid.skep({"run", "--id", "sweep", "--range", "1..5", "--shell", "--",
                 fmt::format("echo {{}} >> {}; echo half > {{}}.txt; [ {{}} != 3 -o -e {} ] || "
                             "exit 9; echo whole > {{}}.txt; echo {{}}",
                             grid.mark("runs"), grid.mark("mended"))});
  CHECK_EXIT(first, 1);
  CHECK(first.out == "1\n2\n4\n5\n");
  CHECK(grid.status("sweep").tasks.failed == 1);

  write_file(grid.mark("mended"), "");
  CHECK_EXIT(grid.skep({"retry", "sweep"}), 0);
  const Ended second = grid.skep({"result", "sweep"});
  CHECK_EXIT(second, 0);
  CHECK(second.out == "1\n2\n3\n4\n5\n");
  CHECK(count_lines(grid.mark("runs")) == 6);
  CHECK(read_file(grid / "3.txt") == "whole\n");
  CHECK(grid.status("sweep").tasks.done == 5);
}

TEST_CASE("logs follow a task while it runs, and print each line once") {
  CommandGrid grid;
  const std::string job =
      grid.post({"run", "--range", "4..4", "--shell", "--",
                 "echo early; echo worried >&2; " + until_exists(grid.mark("go")) + "; echo late"});
  const auto follower = grid.start({"logs", job, "--follow"});
  follower->await_output("4 | worried\n");
  write_file(grid.mark("go"), "");
  CHECK(follower->wait().out.starts_with("4 | early\n4 | worried\n4 | late\n4 : on "));
  CHECK(grid.skep({"logs", job}).out.starts_with("4 | early\n4 | late\n4 | worried\n"));
}

}  // namespace
}  // namespace skep::test
