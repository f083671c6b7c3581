#include "web/server.hpp"

#include <fmt/core.h>

#include "client/drivers.hpp"
#include "web/routes.hpp"

namespace skep::web {

std::string url_of(const Site& site, const wire::Address& address) {
  const bool plain = site.self_signed && (is_loopback(address.host) || address.host == "localhost");
  return fmt::format("{}://{}/", plain ? "http" : "https", address.text());
}

Server::Server(const client::Home& home, const Options& options, ReachableAt reachable_at)
    : home_(home),
      uploads_folder_(home / "uploads"),
      listener_(options.address),
      bound_{options.address.host, listener_->address().port},
      reachable_at_(std::move(reachable_at)),
      self_signed_(options.certificate.empty()) {
  for (const std::string& address : reachable_at_(bound_))
    hosts_.push_back(wire::Address::parse(address).host);
  certificate_ = self_signed_ ? Certificate::own(home, hosts_)
                              : Certificate::load(options.certificate, options.key);
}

Site Server::site() const {
  Site site{reachable_at_(bound_), certificate_.fingerprint(), self_signed_, named_};
  // A browser trusts the user's certificate only under one of its names.
  if (const std::vector<std::string> names = certificate_.names(); !self_signed_ && !names.empty())
    site.addresses.insert(site.addresses.begin(), wire::Address{names.front(), bound_.port}.text());
  return site;
}

bool Server::go_by(std::vector<std::string> named) {
  if (std::exchange(named_, named) == named) return false;
  const auto is_covered = [this](const std::string& host) { return certificate_.is_for(host); };
  if (!self_signed_ || std::ranges::all_of(named, is_covered)) return true;
  named.insert(named.begin(), hosts_.begin(), hosts_.end());
  certificate_ = Certificate::renewed(home_, named);
  listener_->show(certificate_);
  return true;
}

void Server::start(const jobs::desk::Desk& desk) {
  wire::make_folders(uploads_folder_);
  services_ =
      std::make_unique<Services>(desk, Guard(desk.client, certificate_, hosts_), uploads_folder_);
  listener_->show(certificate_);
  listener_->start([this](Channel& channel) {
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
