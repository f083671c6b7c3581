#include "node/front_door.hpp"

#include <fmt/core.h>

#include "client/dial.hpp"
#include "node/addresses.hpp"

namespace skep::node {

FrontDoor::FrontDoor(const client::Home& home, const WebOptions& options, Standing standing,
                     const wire::Address& asked, const wire::Address& bound)
    : home_(home), is_root_(standing == Standing::root), share_(options.share, home.path()) {
  if (options.off || (!is_root_ && !options.address)) return;
  const wire::Address next{bound.host,
                           asked.port == 0 || bound.port == UINT16_MAX ? 0 : bound.port + 1};
  try {
    server_.emplace(
        home,
        web::Server::Options{options.address.value_or(next), options.certificate, options.key},
        public_addresses);
  } catch (const wire::Error& error) {
    if (options.address || !options.certificate.empty()) throw;
    wire::log_warning(fmt::format("there is no page: {}", error.what()));
  }
}

void FrontDoor::open(client::Grid& grid, const std::string& scratch,
                     std::function<void(std::string)> done) {
  if (is_root_ || server_) {
    const jobs::desk::Desk desk{client::connect_beside(home_, scratch), share_, scratch};
    if (is_root_) clerk_.emplace(desk);
    if (server_) server_->start(desk);
  }
  announce(grid, std::move(done));
  if (!server_) return;
  sites_ =
      client::mirror(grid.root(), web::kSitesSpace,
                     [this, &grid](const client::Entries& sites) { follow_names(grid, sites); });
}

void FrontDoor::follow_names(client::Grid& grid, const client::Entries& sites) {
  std::vector<std::string> hosts;
  for (const wire::Entry& entry : sites) {
    if (entry.key.starts_with(web::kHostNamePrefix))
      hosts.push_back(entry.key.substr(web::kHostNamePrefix.size()));
  }
  std::ranges::sort(hosts);
  auto news = wire::attempt([&] { return server_->go_by(std::move(hosts)); });
  if (!news) wire::log_warning(news.error().what());
  if (!news || *news) announce(grid, [](const std::string& /*page*/) {});
}

void FrontDoor::announce(client::Grid& grid, std::function<void(std::string)> done) {
  const std::string key = home_.keys().key.hex();
  wire::Change change = wire::Remove{web::kSitesSpace, key};
  std::string url;
  if (server_) {
    const web::Site site = server_->site();
    change = client::put_keyed(web::kSitesSpace, key, site);
    url = web::url_of(site, wire::Address::parse(site.addresses.at(0)));
  }
  grid.root().commit({.changes = {std::move(change)}, .urgent = true},
                     [url, done = std::move(done)](
                         const wire::Expected<wire::Applied>& /*outcome*/) { done(url); });
}

}  // namespace skep::node
