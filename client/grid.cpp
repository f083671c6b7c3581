#include "client/grid.hpp"

namespace skep::client {
namespace {

/// Long enough for one chunk to cross a very slow link.
constexpr wire::Duration kBulkSilence = std::chrono::seconds(30);

}  // namespace

std::string explain_device_refusal(wire::Admission admission) {
  return std::string(admission == wire::Admission::spent ? "this device has been revoked"
                                                         : "the grid does not know this device") +
         "; to pair it again, get a code with `skep invite` and give it to `skep work` or "
         "`skep join`";
}

std::string explain_invitation_refusal(wire::Admission admission) {
  return std::string(admission == wire::Admission::spent ? "this invitation has already been used"
                                                         : "this invitation has expired") +
         "; get a new one with `skep invite`";
}

Grid::Grid(wire::Loop& loop, Options options) : loop_(loop), options_(std::move(options)) {
  Session::Options first = session_options(root_id());
  first.connect_timeout = options_.connect_timeout;
  peers_[root_id()].control = std::make_unique<Session>(loop_, std::move(first), options_.events);
}

Session::Options Grid::session_options(wire::ServerId /*server*/) const {
  return {.dialer = options_.dialer_for(options_.root_key),
          .addresses = options_.root_addresses,
          .explain_refusal = explain_device_refusal};
}

Session& Grid::at(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].control;
  if (!session) session = std::make_unique<Session>(loop_, session_options(server));
  return *session;
}

Session& Grid::bulk(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].bulk;
  if (!session) {
    Session::Options options = session_options(server);
    options.addresses = at(server).addresses();
    options.silence = kBulkSilence;
    session = std::make_unique<Session>(loop_, std::move(options));
  }
  return *session;
}

Leases& Grid::leases(wire::ServerId server) {
  std::unique_ptr<Leases>& leases = peers_[server].leases;
  if (!leases) leases = std::make_unique<Leases>(at(server));
  return *leases;
}

}  // namespace skep::client
