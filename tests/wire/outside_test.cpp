// Real files, and real ZeroMQ links on loopback.
#include <doctest/doctest.h>

#include <filesystem>

#include "wire/file.hpp"
#include "wire/limits.hpp"
#include "wire/zmq_link.hpp"

namespace skep::wire {
namespace {

TEST_CASE("a pending file appears whole or not at all") {
  const TempFolder folder;
  const std::string path = folder / "answer";
  File::create(path).write("old");
  PendingFile(path).file().write("abandoned");
  PendingFile pending(path);
  pending.file().write("new");
  CHECK(File::open(path).read_to_end() == "old");
  pending.publish();
  CHECK(File::open(path).read_to_end() == "new");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a pending file follows a link, and an unwritable place shows at once") {
  const TempFolder folder;
  File::create(folder / "target");
  std::filesystem::create_symlink("target", folder / "link");
  PendingFile pending(folder / "link");
  pending.file().write("new");
  pending.publish_synced();
  CHECK(File::open(folder / "target").read_to_end() == "new");
  CHECK_THROWS_AS(PendingFile(folder / "missing/answer"), BadInput);
  CHECK_THROWS_AS(PendingFile(folder.path()), BadInput);
}

/// A server that gives every key one answer, and echoes what it hears.
struct EchoServer {
  EchoServer() {
    listener->start(
        {.admit = [this](const PublicKey& /*key*/) { return admission; },
         .message =
             [this](const Listener::Peer& peer, const PublicKey& key, std::string_view frame) {
               heard.push_back(key);
               listener->send(peer, std::string(frame));
             }});
  }

  /// Sends a frame on a new link, and gives the first thing that happens.
  std::string say(std::string frame, const PublicKey& expected_server) {
    std::string outcome;
    const auto end = [&](std::string what) {
      if (outcome.empty()) outcome = std::move(what);
      loop.stop();
    };
    const auto link = zmq_dialer(loop, device, expected_server)(
        address.text(),
        {.message = [&](std::string_view echo) { end("echo of " + std::to_string(echo.size())); },
         .down = [&](std::string_view why) { end(std::string(why)); },
         .refused = [&](Admission why) { end(why == Admission::spent ? "spent" : "unknown"); }});
    link->send(std::move(frame));
    loop.run();
    return outcome;
  }

  AsioLoop loop;
  KeyPair server = KeyPair::generate();
  KeyPair device = KeyPair::generate();
  Address address{"127.0.0.1", 0};
  Admission admission = Admission::admitted;
  std::vector<PublicKey> heard;
  std::unique_ptr<Listener> listener = zmq_listener(loop, server, address);
};

TEST_CASE_FIXTURE(EchoServer, "an admitted device is heard under its own key, and answered") {
  CHECK(say("hello", server.key) == "echo of 5");
  CHECK(heard == std::vector{device.key});
}

TEST_CASE_FIXTURE(EchoServer, "a key that is turned away gets no message through, and learns why") {
  SUBCASE("unknown") {
    admission = Admission::unknown;
    CHECK(say("hello", server.key) == "unknown");
  }
  SUBCASE("spent") {
    admission = Admission::spent;
    CHECK(say("hello", server.key) == "spent");
  }
  CHECK(heard.empty());
}

TEST_CASE_FIXTURE(EchoServer, "a server with another key is not taken for the grid's") {
  CHECK(say("hello", KeyPair::generate().key).find("not this grid's") != std::string::npos);
  CHECK(heard.empty());
}

TEST_CASE_FIXTURE(EchoServer, "a message at the limit passes, and one far past it ends the link") {
  SUBCASE("at the limit") {
    CHECK(say(std::string(limits::kMessageBytes, 'x'), server.key) ==
          "echo of " + std::to_string(limits::kMessageBytes));
  }
  SUBCASE("past it") {
    CHECK(say(std::string(limits::kMessageBytes + 4096, 'x'), server.key) ==
          "the connection was closed");
    CHECK(heard.empty());
  }
}

TEST_CASE_FIXTURE(EchoServer, "a port that is taken cannot be listened on") {
  CHECK_THROWS_WITH(zmq_listener(loop, server, address), doctest::Contains("--listen"));
}

}  // namespace
}  // namespace skep::wire
