// Where commands run, what they may take, and what they leave.

#include <fmt/core.h>

#include <filesystem>

#include "tests/system/test_grid.hpp"
#include "wire/json.hpp"
#include "wire/keys.hpp"

namespace skep::test {
namespace {

std::int64_t bytes_below(const std::string& folder) {
  std::int64_t total = 0;
  for (const std::string& name : files_below(folder)) {
    std::error_code gone;
    const auto size = std::filesystem::file_size(std::filesystem::path(folder) / name, gone);
    total += gone ? 0 : static_cast<std::int64_t>(size);
  }
  return total;
}

TEST_CASE("commands run only where they are allowed, and the client says so at once") {
  TestGrid grid({"--slots", "1"});
  const Ended refused = grid.skep({"run", "--", "true"});
  CHECK_EXIT(refused, 1);
  CHECK(refused.said("--allow-commands"));

  const std::string job = grid.post({"run", "--range", "1..8", "--", "true"});
  CHECK(grid.status(job).waiting_for.value_or("").find(
            "root was not started with --allow-commands") != std::string::npos);
  grid.start_worker("willing", {"--allow-commands"});
  CHECK_EXIT(grid.skep({"wait", job}), 0);
  CHECK(grid.status(job).devices.size() == 1);
  CHECK(grid.status(job).devices.at(0).name == "willing");
}

TEST_CASE("a worker that lacks the program does not eat the queue, and status names it") {
  TestGrid grid({"--slots", "0"});
  // The program holds the others up until the one without it has tried.
  write_file(grid / "bin/rare-tool", "#!/bin/sh\n" + until_exists(grid.mark("go")) + "\necho $1\n",
             0755);
  for (const char* name : {"a", "b"})
    grid.start_worker(name, {"--allow-commands"}, {"PATH=" + grid / "bin:/usr/bin:/bin"});
  grid.start_worker("bare", {"--allow-commands"});
  Words command{"run", "--range", "1..9", "--", "rare-tool", "{}"};
  SUBCASE("run directly") {}
  SUBCASE("run by a shell") {
    command = {"run", "--range", "1..9", "--shell", "--", "true && rare-tool {}"};
  }
  const std::string job = grid.post(command);
  eventually("it is left out", [&] { return !grid.status(job).excluded.empty(); });
  write_file(grid.mark("go"), "");
  CHECK(grid.skep({"result", job}).out == "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  CHECK(grid.skep({"status", job}).out.find("bare: rare-tool is not installed") !=
        std::string::npos);

  const Ended nowhere = grid.skep({"run", "--range", "1..1000", "--", "no-such-tool"});
  CHECK_EXIT(nowhere, 1);
  CHECK(nowhere.said("no device can run it"));
}

TEST_CASE("a missing program that an item names fails that item alone") {
  TestGrid grid;
  const Ended ended =
      grid.skep({"run", "--lines", "-", "--", "sh", "-c", "{}"}, "no-such-tool x\necho fine\n");
  CHECK_EXIT(ended, 1);
  CHECK(ended.out == "fine\n");
  CHECK(ended.said("exited with code 127"));
}

TEST_CASE("a grandchild that ignores SIGTERM and holds stdout never outlives its task") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", {"--allow-commands"});
  write_file(grid / "cling",
             fmt::format("trap '' TERM HUP INT; echo $$ >> {}; while :; do sleep 1; done",
                         grid.mark("pid")));
  const auto post = [&](const std::string& then, const std::string& timeout) {
    std::string job =
        grid.post({"run", "--send", "cling", "--task-timeout", timeout, "--shell", "--",
                   "(setsid sh cling &); " + until_exists(grid.mark("pid")) + "; " + then});
    eventually("it has started", [&] { return count_lines(grid.mark("pid")) > 0; });
    return job;
  };
  SUBCASE("its parent exits") { CHECK_EXIT(grid.skep({"wait", post("sleep 0.1", "1h")}), 0); }
  SUBCASE("it is cancelled") { grid.skep({"cancel", post("sleep 1000", "1h")}); }
  SUBCASE("it runs out of time") {
    CHECK(grid.skep({"result", post("sleep 1000", "3s")}).said("ran out of time"));
  }
  SUBCASE("its worker is killed") {
    const std::string job = post("sleep 1000", "1h");
    grid.kill("a");
    grid.skep({"rm", job});
    grid.restart("a");
  }
  const pid_t grandchild = std::stoi(read_file(grid.mark("pid")));
  eventually("the grandchild is gone", [&] { return !is_alive(grandchild); });
  CHECK(grid.skep({"run", "--", "echo", "free"}).out == "free\n");
}

TEST_CASE("a task goes only where it can run, and status says why it waits") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("small", {"--allow-commands", "--memory", "64M"});
  const auto why = [&](const std::string& option, const std::string& value) {
    return grid.status(grid.post({"run", "--id", option.substr(2), option, value, "--", "true"}))
        .waiting_for.value_or("");
  };
  CHECK(why("--arch", "sparc64").ends_with(", not sparc64"));
  CHECK(why("--task-slots", "2").ends_with("small has 1 slot, and a task needs 2"));
  CHECK(why("--task-memory", "100M").ends_with("a task needs 100.0 MiB"));
  grid.start_worker("large", {"--allow-commands", "--slots", "2", "--memory", "1G"});
  for (const char* job : {"task-slots", "task-memory"}) {
    CHECK_EXIT(grid.skep({"wait", job}), 0);
    CHECK(grid.status(job).devices.at(0).name == "large");
  }
  CHECK(grid.status("arch").state == "queued");
}

TEST_CASE("a device runs only as many tasks at once as their slots and memory allow") {
  TestGrid grid({"--slots", "4", "--memory", "100M", "--allow-commands"});
  const std::string alone = fmt::format("mkdir {0} && sleep 0.1 && rmdir {0}", grid.mark("lock"));
  CHECK_EXIT(grid.skep({"run", "--range", "1..4", "--task-slots", "3", "--shell", "--", alone}), 0);
  CHECK_EXIT(grid.skep({"run", "--range", "1..4", "--task-memory", "60M", "--shell", "--", alone}),
             0);
}

TEST_CASE("the cache stays within --disk, and an input that cannot fit goes elsewhere") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("tight", {"--allow-commands", "--disk", "2M"});
  for (int i = 0; i < 8; ++i)
    write_file(grid / fmt::format("in/{}", i), wire::random_bytes(700 << 10));
  CHECK_EXIT(grid.skep({"run", "--each", "in", "--", "wc", "-c", "{}"}), 0);
  CHECK(bytes_below(grid.home("tight") + "/cache") > 0);
  CHECK(bytes_below(grid.home("tight") + "/cache") <= 2 << 20);

  write_file(grid / "big", wire::random_bytes(3 << 20));
  const Ended ended = grid.skep({"run", "--id", "big", "--send", "big", "--", "wc", "-c", "big"});
  CHECK_EXIT(ended, 1);
  CHECK(ended.said("--disk"));
  grid.start_worker("roomy", {"--allow-commands"});
  grid.skep({"retry", "big"});
  CHECK(grid.skep({"result", "big"}).out == "3145728 big\n");
  const wire::Value jobs = wire::parse_json(grid.skep({"jobs", "--json"}).out).value();
  for (const wire::Value& job : jobs.as<wire::List>())
    grid.skep({"rm", job.find("id")->as<std::string>()});
  eventually("the server has let the inputs go",
             [&] { return files_below(grid.home("root") + "/blobs").empty(); });
}

TEST_CASE(
    "a large transfer resumes after either side is killed, and no partial file has its name") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", {"--allow-commands"});
  constexpr std::int64_t kSize = 96 << 20;
  const std::string data = wire::random_bytes(kSize);
  write_file(grid / "big", data);
  const Words command{"run", "--id", "copy", "--each", "big", "-o",
                      "out", "--",   "mv",   "{}",     "copy"};

  // The client is frozen while its draft is measured, so that it cannot finish meanwhile.
  const auto freeze_midway = [&](Process& client, const std::string& drafts) {
    eventually("part of it has moved", [&] {
      client.signal(SIGSTOP);
      if (bytes_below(drafts) > kSize / 5) return true;
      client.signal(SIGCONT);
      return false;
    });
    REQUIRE(bytes_below(drafts) < kSize);
  };
  // A draft that was begun anew would be another file, and this link to it would stay short.
  const auto link_draft = [&](const std::string& drafts, const std::string& name) {
    std::filesystem::create_hard_link(drafts + "/" + files_below(drafts).at(0), grid.mark(name));
  };

  auto client = grid.start(command);
  freeze_midway(*client, grid.home("root") + "/blobs/drafts");
  link_draft(grid.home("root") + "/blobs/drafts", "up");
  SUBCASE("the client dies") { client = nullptr; }
  SUBCASE("the server dies") {
    grid.kill("root");
    grid.restart("root");
  }
  if (!client) client = grid.start(command);

  freeze_midway(*client, grid.home("client") + "/downloads/drafts");
  link_draft(grid.home("client") + "/downloads/drafts", "down");
  client = nullptr;
  CHECK(files_below(grid / "out").empty());
  CHECK_EXIT(grid.skep({"result", "copy", "-o", "out"}), 0);
  for (const std::string& path : {grid / "out/copy", grid.mark("up"), grid.mark("down")}) {
    CHECK_MESSAGE((read_file(path) == data), path);
  }
}

}  // namespace
}  // namespace skep::test
