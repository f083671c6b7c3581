#include "web/server.hpp"

#include <fmt/core.h>

#include "client/drivers.hpp"
#include "web/routes.hpp"

namespace skep::web {

std::string url_of(const Site& site, const wire::Address& address) {
  const bool plain = site.self_signed && (is_loopback(address.host) || address.host == "localhost");
  return fmt::format("{}://{}/", plain ? "http" : "https", address.text());
}

Server::Server(const client::Home& home, const Options& options,
               const std::function<std::vector<std::string>(const wire::Address&)>& reachable_at)
    : uploads_folder_(home / "uploads"), listener_(options.address) {
  const wire::Address bound{options.address.host, listener_->address().port};
  site_.addresses = reachable_at(bound);
  for (const std::string& address : site_.addresses)
    hosts_.push_back(wire::Address::parse(address).host);
  site_.self_signed = options.certificate.empty();
  if (site_.self_signed) {
    certificate_ = Certificate::own(home, hosts_);
  } else {
    certificate_ = Certificate::load(options.certificate, options.key);
    // A browser trusts it only under one of its names.
    if (const std::vector<std::string> names = certificate_.names(); !names.empty())
      site_.addresses.insert(site_.addresses.begin(),
                             wire::Address{names.front(), bound.port}.text());
  }
  site_.fingerprint = certificate_.fingerprint();
}

void Server::start(const jobs::desk::Desk& desk) {
  wire::make_folders(uploads_folder_);
  services_.reset(new Services{desk, Guard(desk.client, certificate_, hosts_),
                               uploads_folder_});  // NOLINT: it cannot move.
  listener_->start(certificate_, [this](Channel& channel) {
    const client::ThreadDriver::Patience patience([this] { return stopping_.load(); });
    const auto count = [this](const Exchange& exchange) {
      ++services_->replies.at(static_cast<std::size_t>(exchange.status() / 100));
    };
    Exchange::serve(
        channel,
        [&](Exchange& exchange) {
          dispatch(*services_, exchange);
          count(exchange);
        },
        [&](Exchange& exchange, const Refusal& refusal) {
          refuse(exchange, refusal);
          count(exchange);
        });
  });
}

Server::~Server() {
  stopping_ = true;
  if (services_) connection_of(services_->desk.client).driver().publish([] {});
  listener_.reset();
}

}  // namespace skep::web
