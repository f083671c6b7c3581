#include "coordinator/prober.hpp"

#include "coordinator/survey.hpp"

namespace skep::coordinator {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kSoundingInterval = 15min;
constexpr wire::Duration kStaleForJob = 5min;
/// The first figures may have met a busy moment, so they are soon taken again.
constexpr wire::Duration kSecondOpinion = 2s;
constexpr wire::Duration kAfterDrift = 5s;
constexpr wire::Duration kAfterFailure = 30s;
/// For each of a server's addresses to answer, and then for the measuring.
constexpr wire::Duration kPatiencePerAddress = 2s;
constexpr wire::Duration kPatienceForEchoes = 20s;
constexpr int kPings = 5;
/// Bursts grow fourfold, which opens TCP's window, until one is this large or lasts this long.
constexpr std::int64_t kEchoBytes = 32 << 10;
constexpr std::int64_t kLargestBurst = 64;
constexpr wire::Duration kLongBurst = 500ms;

}  // namespace

/// One measurement, on a connection of its own that takes no route.
class Prober::Sounding {
 public:
  /// `done` may destroy it.
  Sounding(wire::Loop& loop, client::Session::Options options, bool bandwidth,
           std::function<void(client::Proximity)> done)
      : bandwidth_(bandwidth), done_(std::move(done)), timer_(loop), session_(loop, options) {
    timer_.start(kPatiencePerAddress * std::ssize(options.addresses), [this] { finish(); });
    send(1, 0);
  }

 private:
  void send(std::int64_t echoes, std::int64_t bytes) {
    const wire::Instant sent = session_.loop().now();
    awaited_ = echoes;
    for (std::int64_t echo = 0; echo < echoes; ++echo) {
      session_.call(wire::Echo{bytes},
                    [=, this](const wire::Expected<wire::BlobData>& /*any answer will do*/) {
                      if (--awaited_ == 0)
                        bytes == 0 ? pinged(session_.loop().now() - sent)
                                   : burst_ended(echoes, session_.loop().now() - sent);
                    });
    }
  }

  void pinged(wire::Duration took) {
    if (pings_++ == 0) timer_.start(kPatienceForEchoes, [this] { finish(); });
    link_.round_trip = std::min(wire::to_seconds(took), link_.round_trip.value_or(kNoLink));
    if (pings_ <= kPings) return send(1, 0);
    bandwidth_ ? send(4, kEchoBytes) : finish_soon();
  }

  void burst_ended(std::int64_t echoes, wire::Duration took) {
    const double seconds = std::max(wire::to_seconds(took) - *link_.round_trip, 1e-4);
    link_.bandwidth = std::max(link_.bandwidth, static_cast<double>(echoes * kEchoBytes) / seconds);
    echoes < kLargestBurst&& took < kLongBurst ? send(4 * echoes, kEchoBytes) : finish_soon();
  }

  void finish_soon() {
    timer_.start({}, [this] { finish(); });
  }

  void finish() { std::function{done_}(link_); }

  bool bandwidth_;
  std::function<void(client::Proximity)> done_;
  client::Proximity link_;
  int pings_ = 0;
  std::int64_t awaited_ = 0;
  wire::Timer timer_;
  client::Session session_;
};

bool Prober::has_drifted(wire::ServerId server, const Known& known) const {
  const client::Session& session = grid_.at(server);
  const bool direct = session.connected() && !grid_.is_routed(server);
  // A link that is routed by choice says nothing of the direct one. One that had to be routed does.
  if (!direct) return known.link->round_trip && (!session.connected() || !grid_.has_route(server));
  if (!known.link->round_trip) return true;
  const double now = wire::to_seconds(session.round_trip());
  return std::abs(now - *known.link->round_trip) >
         0.01 + std::min(now, *known.link->round_trip) / 2;
}

void Prober::review() {
  const std::vector<wire::ServerId> servers = grid_.servers();
  std::erase_if(known_,
                [&](const auto& one) { return std::ranges::count(servers, one.first) == 0; });
  if (servers.size() < 2) return;
  const wire::Instant now = grid_.loop().now();
  for (const wire::ServerId server : servers) {
    if (server == own_server_) continue;
    const Known& known = known_[server];
    if (known.sounding) continue;
    if (now >= known.due) {
      sound(server, true);
    } else if (now - known.measured >= kAfterDrift && has_drifted(server, known)) {
      sound(server, !known.link->round_trip);
    }
  }
}

void Prober::job_started() {
  for (auto& [server, known] : known_)
    known.due = std::min(known.due, known.measured + kStaleForJob);
  review();
}

void Prober::sound(wire::ServerId server, bool bandwidth) {
  const client::Session::Options options = grid_.direct_options(server);
  if (options.addresses.empty()) return;
  known_[server].sounding = std::make_shared<Sounding>(
      grid_.loop(), options, bandwidth, [=, this](client::Proximity measured) {
        Known& known = known_[server];
        known.link = smoothed(known.link.value_or(client::Proximity()), measured);
        known.measured = grid_.loop().now();
        if (bandwidth || !measured.round_trip)
          known.due = known.measured + (known.soundings++ == 0 ? kSecondOpinion
                                        : measured.round_trip  ? kSoundingInterval
                                                               : kAfterFailure);
        known.sounding = nullptr;
        if (measured.round_trip) grid_.stop_detour(server);
        changed_();
      });
}

std::map<std::string, client::Proximity> Prober::links() const {
  std::map<std::string, client::Proximity> links;
  for (const auto& [server, known] : known_) {
    if (known.link) links[grid_.name_of(server)] = *known.link;
  }
  // With no other server, what the link in use has seen of itself will do.
  const std::string root = grid_.name_of(grid_.root_id());
  if (known_.empty() && own_server_ != grid_.root_id() && !root.empty())
    links[root] = {wire::to_seconds(grid_.root().round_trip())};
  return links;
}

}  // namespace skep::coordinator
