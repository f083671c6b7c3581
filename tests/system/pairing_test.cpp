#include <sys/stat.h>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

TEST_CASE("two commands pair a worker, which needs no code the next time") {
  TestGrid grid({"--slots", "0"});
  const std::string code = grid.invite();
  CHECK(
      code.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") ==
      std::string::npos);
  for (const Words& command :
       {Words{"work", code, "--name", "pi"}, Words{"work", code}, Words{"work"}}) {
    const auto worker = grid.start_as("pi", command);
    worker->await_output("working as pi");
    CHECK(grid.skep({"factor", "91"}).out == "91: 7 13\n");
    worker->signal(SIGTERM);
    CHECK_EXIT(worker->wait(), 0);
  }
  const wire::List devices = grid.skep({"devices", "--json"}).json().as<wire::List>();
  REQUIRE(devices.size() == 3);
  CHECK(*devices[2].find("name") == wire::Value("pi"));
  CHECK(*devices[2].find("online") == wire::Value(false));
  CHECK(*devices[0].find("online") == wire::Value(true));
}

TEST_CASE("a used, expired or mistyped code is refused with the reason") {
  TestGrid grid({"--slots", "0"});
  const std::string code = grid.invite();
  REQUIRE(grid.skep_as("first", {"join", code}).exit == 0);
  const Ended reused = grid.skep_as("second", {"work", code});
  CHECK_EXIT(reused, 3);
  CHECK(reused.said("already been used"));

  const Ended expired =
      grid.skep_as("second", {"join", grid.skep_as("root", {"invite", "--ttl", "0"}).line()});
  CHECK_EXIT(expired, 3);
  CHECK(expired.said("expired"));

  const Ended cut = grid.skep_as("second", {"join", code.substr(0, code.size() - 4)});
  CHECK_EXIT(cut, 2);
  CHECK(cut.said("cut short"));
}

TEST_CASE("a taken name costs no invitation") {
  TestGrid grid({"--slots", "0"});
  const std::string code = grid.invite();
  const Ended clash = grid.skep_as("other", {"join", code, "--name", "client"});
  CHECK_EXIT(clash, 2);
  CHECK(clash.said("another device is named client"));
  CHECK_EXIT(grid.skep_as("other", {"join", code, "--name", "other"}), 0);
}

TEST_CASE("a revoked device stops at once, stays out, and may be paired anew") {
  TestGrid grid({"--slots", "0"});
  Process& worker = grid.start_worker("pi");
  const auto taker = grid.start_as("pi", {"tuple", "in", "secret", "_"});
  CHECK_EXIT(grid.skep({"revoke", "pi"}), 0);
  CHECK_EXIT(grid.skep({"tuple", "out", "secret", "1"}), 0);
  for (const Ended& ended :
       {worker.wait(), taker->wait(), grid.skep_as("pi", {"work"}), grid.skep_as("pi", {"jobs"})}) {
    CHECK_EXIT(ended, 3);
    CHECK(ended.said("revoked"));
  }
  CHECK(grid.skep({"tuple", "count"}).line() == "1");
  CHECK_EXIT(grid.skep({"revoke", "root"}), 2);

  CHECK_EXIT(grid.skep_as("pi", {"join", grid.invite(), "--name", "pi"}), 0);
  CHECK_EXIT(grid.skep_as("pi", {"jobs"}), 0);
}

TEST_CASE("an unpaired key that knows the server's key and address reads and writes nothing") {
  TestGrid grid({"--slots", "0"});
  grid.skep({"tuple", "out", "secret", "1"});
  write_file(grid.home("stranger") + "/grid.json", read_file(grid.home("client") + "/grid.json"));
  for (const Words& command : {Words{"tuple", "rd", "secret", "_"}, Words{"tuple", "out", "x"},
                               Words{"factor", "6"}, Words{"work"}}) {
    const Ended ended = grid.skep_as("stranger", command);
    CHECK_EXIT(ended, 3);
    CHECK(ended.out.empty());
    CHECK(ended.said("does not know this device"));
  }
  CHECK(grid.skep({"tuple", "list"}).out == "[\"secret\",1]\n");
}

TEST_CASE("a grid that cannot be reached is reported, and never replaced by a private one") {
  TestGrid grid({"--slots", "0"});
  grid.kill("root");
  const Ended ended = grid.skep({"factor", "6", "--connect-timeout", "200ms"});
  CHECK_EXIT(ended, 3);
  CHECK(ended.said(grid.address()));
  CHECK(grid.skep({"factor", "6", "--local"}).out == "6: 2 3\n");
}

TEST_CASE("a home serves one device at a time, and only its owner can read it") {
  TestGrid grid({"--slots", "0"});
  const Ended second = grid.skep_as("root", {"serve", "--listen", "127.0.0.1:0"});
  CHECK_EXIT(second, 2);
  CHECK(second.said("already running"));
  for (const std::string& name : files_below(grid.home("root"))) {
    struct stat status {};
    REQUIRE(stat((grid.home("root") + "/" + name).c_str(), &status) == 0);
    CHECK_MESSAGE((status.st_mode & 077) == 0, name);
  }
}

TEST_CASE("config.toml sets device options, flags override it, and a mistake names its line") {
  TestGrid grid({"--slots", "0"});
  write_file(grid.home("pi") + "/config.toml", "name = \"pi\"\nslots = 3\n");
  grid.start_as("pi", {"work", grid.invite()})->await_output("working as pi with 3 slots");
  grid.start_as("pi", {"work", "--slots", "5"})->await_output("with 5 slots");
  write_file(grid.home("pi") + "/config.toml", "slots = 3\nmemory = \"lots\"\n");
  const Ended ended = grid.skep_as("pi", {"work"});
  CHECK_EXIT(ended, 2);
  CHECK(ended.said("config.toml, line 2: memory"));
}

}  // namespace
}  // namespace skep::test
