#include "client/connection.hpp"

namespace skep::client {

wire::Applied Connection::commit(wire::ServerId server, wire::Batch batch) {
  return start(server, std::move(batch)).next(Interruptible::no);
}

void Connection::commit_later(wire::ServerId server, wire::Batch batch) {
  driver_.post(
      [&grid = grid_, server, batch = std::move(batch)] { grid.at(server).commit(batch); });
}

Entries Connection::list(wire::ServerId server, wire::Read read) {
  const auto work = [server, read = std::move(read)](Grid& grid, wire::Done<Entries> done) {
    return list_all(grid.at(server), read, std::move(done));
  };
  return on_loop<Entries>(work).next();
}

std::optional<wire::Entry> Connection::find(wire::ServerId server, std::string space,
                                            std::string key) {
  if (key.empty()) return std::nullopt;
  wire::Page page = call(server, read_key(std::move(space), std::move(key)));
  if (page.entries.empty()) return std::nullopt;
  return std::move(page.entries.front());
}

std::vector<Presence> Connection::online() {
  return bodies_of<Presence>(list(root(), read_now(kPresenceSpace)));
}

wire::BlobRef Connection::store_blob(wire::ServerId server, const wire::Content& content,
                                     wire::PinId pin) {
  const auto work = [=, &blobs = blobs_](wire::Done<wire::Piece> done) {
    return blobs.store_blob(server, content, pin, std::move(done));
  };
  return Pending<wire::Piece>(driver_, work).next().blob.value();
}

std::int64_t Connection::random() {
  const auto work = [](Grid& grid, const wire::Done<std::int64_t>& done) {
    done(grid.loop().random());
    return Handle();
  };
  return on_loop<std::int64_t>(work).next(Interruptible::no);
}

Pending<std::vector<wire::Piece>> Connection::store(wire::ServerId server,
                                                    std::vector<wire::Content> contents,
                                                    wire::PinId pin, Progress progress) {
  return {driver_, [=, &blobs = blobs_, contents = std::move(contents)](auto done) mutable {
            return blobs.store(server, std::move(contents), pin, std::move(done), progress);
          }};
}

Pending<std::vector<wire::Content>> Connection::fetch(std::vector<wire::Piece> pieces,
                                                      Progress progress) {
  return {driver_, [=, &blobs = blobs_, pieces = std::move(pieces)](auto done) mutable {
            return blobs.fetch(std::move(pieces), std::move(done), progress);
          }};
}

}  // namespace skep::client
