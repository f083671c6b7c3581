#include "client/client.hpp"

#include <fmt/core.h>

#include <cctype>

#include "client/connection.hpp"
#include "client/job_status.hpp"
#include "wire/file.hpp"

namespace skep::client {
namespace {

/// How much of an answer is fetched at a time. As much again is fetched ahead.
constexpr std::int64_t kReadAheadBytes = 32 << 20;
constexpr std::size_t kReadAheadPieces = 256;

/// The server on which a job's record is, if the id is taken.
std::optional<wire::ServerId> server_of(Connection& connection, const std::string& id) {
  const std::optional<wire::Entry> entry = connection.find(connection.root(), kJobsSpace, id);
  if (!entry) return std::nullopt;
  const std::optional<Forward> forward = body_of<Forward>(entry->tuple);
  return forward ? forward->server : connection.root();
}

/// One of the online servers that host something, at random, to spread the jobs. It is `busy` only
/// if there is no other, and the root if there is none at all. `near` keeps to the cluster of
/// `busy`.
wire::ServerId pick_host(Connection& connection, const std::vector<Presence>& online,
                         bool Presence::*hosts, wire::ServerId busy, bool near) {
  const auto other = std::ranges::find(online, busy, &Presence::server);
  const std::string cluster = near && other != online.end() ? other->cluster : "";
  std::vector<wire::ServerId> servers;
  for (const Presence& device : online) {
    const bool far = !cluster.empty() && !device.cluster.empty() && device.cluster != cluster;
    if (device.*hosts && device.server && !far) servers.push_back(*device.server);
  }
  if (servers.size() > 1) std::erase(servers, busy);
  if (servers.size() <= 1) return servers.empty() ? connection.root() : servers.front();
  return servers[static_cast<std::size_t>(connection.random() % std::ssize(servers))];
}

}  // namespace

void require_plain_name(std::string_view what, const std::string& name) {
  const auto alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto plain = [&](unsigned char c) {
    return alphanumeric(c) || c == '.' || c == '-' || c == '_';
  };
  if (name.empty() || name.size() > 64 || !alphanumeric(static_cast<unsigned char>(name[0])) ||
      !std::ranges::all_of(name, plain)) {
    throw wire::BadInput(
        fmt::format("{} is 1 to 64 letters, digits, dots, dashes and underscores, starting with a "
                    "letter or digit; '{}' is not",
                    what, wire::printable(name)));
  }
}

Space Client::space(const std::string& name) const {
  if (name.empty() || !wire::is_utf8(name)) throw wire::BadInput("a space's name is UTF-8 text");
  if (!name.starts_with(kOwnSpaces)) {
    connection_->call(connection_->root(), wire::Batch{.changes = {wire::MakeSpace{name}}});
  }
  return {connection_, name};
}

wire::BlobRef Client::put_blob(const std::string& path) const {
  return put_blob(wire::Content::of_input(wire::File::open(path)));
}

wire::BlobRef Client::put_blob(const wire::Content& content) const {
  return connection_->store_blob(connection_->root(), content, wire::PinId{connection_->random()});
}

void Client::get_blob(const wire::BlobRef& blob, const std::string& path) const {
  wire::PendingFile output(path);
  read(std::array{wire::Piece::of(blob)}, [&](std::size_t /*index*/, const wire::Content& content) {
    content.copy_to(output.file());
  });
  output.publish();
}

void Client::read(std::span<const wire::Piece> pieces, const ContentVisitor& visit,
                  const Posting::Progress& progress) const {
  if (std::ranges::none_of(pieces,
                           [](const wire::Piece& piece) { return piece.blob.has_value(); })) {
    for (std::size_t i = 0; i < pieces.size(); ++i)
      visit(i, wire::Content::of(pieces[i].bytes.data));
    return;
  }
  std::deque<Pending<std::vector<wire::Content>>> groups;
  for (std::size_t asked = 0, visited = 0; visited < pieces.size(); groups.pop_front()) {
    while (groups.size() < 2 && asked < pieces.size()) {
      std::vector<wire::Piece> group;
      for (std::int64_t bytes = 0;
           asked < pieces.size() && bytes < kReadAheadBytes && group.size() < kReadAheadPieces;) {
        bytes += group.emplace_back(pieces[asked++]).size;
      }
      groups.push_back(connection_->fetch(std::move(group), progress));
    }
    for (const wire::Content& content : groups.front().next()) {
      visit(visited++, content);
      content.require_unchanged();
    }
  }
}

Posting Client::prepare(const std::string& id, const Terms& terms) const {
  if (!id.empty()) require_plain_name("a job's id", id);
  // Only the root admits guests.
  const std::vector<Presence> online =
      terms.needs.guests ? std::vector<Presence>() : connection_->online();
  const std::optional<wire::ServerId> taken = server_of(*connection_, id);
  const wire::ServerId results =
      taken ? *taken
            : pick_host(*connection_, online, &Presence::hosts_results, connection_->root(), false);
  return {connection_, id, terms.bounded(), results,
          pick_host(*connection_, online, &Presence::hosts_work, results, true)};
}

Job Client::job(const std::string& id) const {
  require_plain_name("a job's id", id);
  const std::optional<wire::ServerId> server = server_of(*connection_, id);
  if (!server || (*server != connection_->root() && !connection_->find(*server, kJobsSpace, id))) {
    throw wire::BadInput(fmt::format("there is no job {}; `skep jobs` lists them", id));
  }
  return {connection_, *server, id};
}

std::vector<JobStatus> Client::jobs() const {
  const std::vector<Presence> online = connection_->online();
  std::vector<JobStatus> all;
  const auto add_record = [&](const wire::Entry& entry) {
    if (const auto record = body_of<Record>(entry.tuple))
      all.push_back(status_of(*record, entry.age, &online));
  };
  std::map<wire::ServerId, std::map<std::string, wire::Entry>> forwards;
  for (wire::Entry& entry : connection_->list(connection_->root(), read_now(kJobsSpace))) {
    add_record(entry);
    const std::optional<Forward> forward = body_of<Forward>(entry.tuple);
    if (!forward) continue;
    if (std::ranges::count(online, forward->server, &Presence::server) > 0) {
      forwards[forward->server][entry.key] = entry;
    } else {
      all.push_back(status_of(entry.key, *forward, entry.age));
    }
  }
  for (auto& [server, by_id] : forwards) {
    for (wire::Entry& entry : connection_->list(server, read_now(kJobsSpace))) {
      // Servers' running times differ, so all ages are the root's.
      if (const auto forward = by_id.extract(entry.key)) entry.age = forward.mapped().age;
      add_record(entry);
    }
    for (const auto& [id, stale] : by_id) {
      if (stale.age > kRetention)
        connection_->call(connection_->root(),
                          wire::Batch{.changes = {wire::Remove{kJobsSpace, id}}});
    }
  }
  std::ranges::sort(all, {}, &JobStatus::age);
  return all;
}

std::string Client::why_no_executer(const std::string& kind, const Needs& needs) const {
  return client::why_no_executer(connection_->online(), kind, needs);
}

Connection& connection_of(const Client& client) { return *client.connection_; }

void Client::interrupt() const { connection_->driver().interrupt(); }

}  // namespace skep::client
