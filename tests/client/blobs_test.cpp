// Transfers and the cache, on a simulated grid with the cache in real files.
#include <doctest/doctest.h>

#include "client/blobs.hpp"
#include "sim/memory_grid.hpp"
#include "wire/file.hpp"
#include "wire/limits.hpp"

namespace skep::test {
namespace {

using namespace std::chrono_literals;
using wire::limits::kChunkBytes;

std::string ten_chunks() {
  std::string data;
  for (char letter = 'a'; letter < 'k'; ++letter) data.append(kChunkBytes, letter);
  return data;
}

/// A device that moves blobs over a link which can be made to stop passing chunks.
struct Mover {
  Mover() {
    grid.set_weather([this](const wire::MemoryNetwork::Passage& passage) {
      const bool chunk = std::ssize(passage.frame) > kChunkBytes;
      if (chunk && chunks == allowed) return std::vector<wire::Duration>();
      chunks += chunk ? 1 : 0;
      return std::vector<wire::Duration>{1ms};
    });
    restart();
  }

  void restart(client::BlobCache::Limits limits = {.keep = 1 << 30}) {
    blobs.reset();
    blobs.emplace(links, *cache, limits, client::Blobs::Local());
    chunks = 0;
    allowed = -1;
  }

  /// Gives up, as a killed process would, if the work is not over within a minute.
  template <class T>
  wire::Expected<T> finish(const std::function<client::Handle(wire::Done<T>)>& start) {
    std::optional<wire::Expected<T>> outcome;
    const client::Handle work = start([&](wire::Expected<T> given) { outcome = std::move(given); });
    grid.loop().run_until([&] { return outcome.has_value(); }, 1min);
    return outcome.value_or(wire::Error(wire::Code::interrupted, "cut"));
  }
  wire::Expected<wire::Piece> upload(const std::string& data) {
    return finish<wire::Piece>([&](auto done) {
      return blobs->store_blob(links.root_id(), wire::Content::of(data), wire::PinId{1}, done);
    });
  }
  wire::Expected<std::string> download(const wire::Piece& piece) {
    return finish<std::string>([&](auto done) {
      return blobs->fetch({piece}, [done](wire::Expected<std::vector<wire::Content>> contents) {
        done(wire::attempt([&] { return contents->front().read(); }));
      });
    });
  }

  sim::MemoryGrid grid{jobs::Kinds()};
  client::Client paired = grid.client("mover");
  client::Grid links{grid.loop(),
                     {.dialer_for =
                          [this](const auto& /*server*/) {
                            return grid.network().dialer(sim::MemoryGrid::key_of("mover"));
                          },
                      .root_key = sim::MemoryGrid::key_of("root"),
                      .root_addresses = {"root"}}};
  wire::TempFolder folder;
  std::unique_ptr<space::BlobStore> cache =
      space::open_blob_folder(folder.path(), space::Syncing::off);
  std::optional<client::Blobs> blobs;
  int chunks = 0;
  int allowed = -1;
};

TEST_CASE_FIXTURE(Mover, "an upload that is cut at 40% resumes, even on a restarted server") {
  allowed = 4;
  CHECK_FALSE(upload(ten_chunks()));
  CHECK(grid.blobs().list().empty());
  grid.crash_server();
  grid.start_server();
  restart();
  const wire::Hash hash = upload(ten_chunks())->blob->hash;
  CHECK(chunks == 6);
  CHECK(hash == wire::sha256(ten_chunks()));
  CHECK(wire::sha256(grid.blobs().find(hash).value()) == hash);
}

TEST_CASE_FIXTURE(Mover, "a download that is cut at 40% resumes, and has no final name till then") {
  const wire::Piece piece = *upload(ten_chunks());
  restart();
  allowed = 4;
  CHECK_FALSE(download(piece));
  CHECK(cache->list().empty());
  int expected = 6;
  SUBCASE("from a sound draft") {}
  SUBCASE("and starts again if the draft was damaged") {
    cache->write(cache->drafts().at(0).name, 5, "damage");
    expected += 10;
  }
  restart();
  CHECK((*download(piece) == ten_chunks()));
  CHECK(chunks == expected);
}

TEST_CASE_FIXTURE(Mover, "a cached blob serves its ranges, and is fetched again if it is damaged") {
  const wire::Piece piece = *upload(ten_chunks());
  REQUIRE(download(piece));
  restart();
  REQUIRE(download(piece));
  CHECK(download(piece.slice(kChunkBytes - 1, kChunkBytes))->substr(0, 2) == "ab");
  CHECK(chunks == 0);

  wire::File::open_or_create(cache->find(piece.blob->hash)->path.data).write_at(5, "damage");
  restart();
  CHECK((*download(piece) == ten_chunks()));
}

TEST_CASE_FIXTURE(Mover, "a blob that is damaged on the server is never handed out") {
  const wire::Piece piece = *upload("honey");
  grid.blobs().write("rot", 0, "money");
  grid.blobs().publish("rot", piece.blob->hash);
  CHECK(download(piece).failed_with(wire::Code::missing_blob));
  CHECK(cache->list().empty());
}

TEST_CASE_FIXTURE(Mover, "the cache drops the least recently used, and refuses what cannot fit") {
  restart({.keep = 200, .most = 300});
  std::vector<wire::Piece> pieces;
  for (const char letter : {'a', 'b', 'c'}) pieces.push_back(*upload(std::string(100, letter)));
  for (const std::size_t index : {0U, 1U, 0U, 2U}) REQUIRE(download(pieces[index]));
  CHECK(cache->list().size() == 2);
  CHECK_FALSE(cache->find(pieces[1].blob->hash));
  CHECK(download(*upload(std::string(300, 'x'))));
  CHECK(download(*upload(std::string(301, 'x'))).failed_with(wire::Code::full));
}

}  // namespace
}  // namespace skep::test
