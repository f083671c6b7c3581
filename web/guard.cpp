#include "web/guard.hpp"

#include <fmt/core.h>

#include "client/connection.hpp"
#include "web/site.hpp"
#include "wire/text.hpp"

namespace skep::web {
namespace {

/// The longest that browsers allow. Each load of the page starts it anew.
constexpr std::chrono::seconds kCookieLifetime = std::chrono::days(400);

}  // namespace

Guard::Guard(client::Client client, Certificate certificate, std::vector<std::string> hosts)
    : client_(std::move(client)), certificate_(std::move(certificate)), hosts_(std::move(hosts)) {
  for (std::string& host : hosts_) host = wire::lower_case(host);
}

bool Guard::is_own(const std::string& host) const {
  if (host == "localhost" || is_loopback(host) || std::ranges::count(hosts_, host) > 0 ||
      certificate_.is_for(host)) {
    return true;
  }
  client::Connection& connection = connection_of(client_);
  auto named = wire::attempt(
      [&] { return connection.find(connection.root(), kSitesSpace, host_name_key(host)); });
  return !named.failed_with(wire::Code::bad_input) && named->has_value();
}

void Guard::check_host(const Exchange& exchange) const {
  auto named =
      wire::attempt([&] { return wire::Address::parse(wire::lower_case(exchange.field("Host"))); });
  if (!named)
    throw Refusal(400, "bad_request", "the request needs one Host field, with a host in it");
  if (named->host == exchange.channel().local().host || is_own(named->host)) return;
  throw Refusal(403, "wrong_host",
                fmt::format("this server does not go by the name {0}; if it should, run `skep "
                            "invite --phone --address {0}`",
                            named->host));
}

void Guard::check_origin(const Exchange& exchange) {
  const std::string origin = wire::lower_case(exchange.field("Origin"));
  const std::string host = wire::lower_case(exchange.field("Host"));
  const std::string site = exchange.field("Sec-Fetch-Site");
  // A proxy on this machine may have taken the TLS off.
  const bool own = origin.empty() || origin == "https://" + host ||
                   (origin == "http://" + host && !exchange.channel().is_secure());
  if (!own || (!site.empty() && site != "same-origin" && site != "none"))
    throw Refusal(403, "wrong_origin", "another site's page may not use this one");
}

bool Guard::is_private(const Channel& channel) {
  return channel.is_secure() || (is_loopback(channel.peer()) && is_loopback(channel.local().host));
}

std::string Guard::cookie_name(const Channel& channel) const {
  // Ports share their cookies, so two grids on one host need two names.
  return fmt::format("{}skep-{:x}", channel.is_secure() ? "__Host-" : "",
                     static_cast<std::uint32_t>(connection_of(client_).root()));
}

std::string Guard::token_in(const Exchange& exchange) const {
  constexpr std::string_view kScheme = "bearer ";
  if (const std::string given = exchange.field("Authorization");
      wire::lower_case(given).starts_with(kScheme))
    return given.substr(kScheme.size());
  const std::string start = cookie_name(exchange.channel()) + "=";
  for (std::string& cookie : wire::split(exchange.field("Cookie"), ';')) {
    cookie.erase(0, cookie.find_first_not_of(' '));
    if (cookie.starts_with(start)) return cookie.substr(start.size());
  }
  return {};
}

std::string Guard::page_key_in(const Exchange& exchange) {
  return exchange.query("key").value_or(exchange.field("Skep-Key"));
}

std::string Guard::cookie_for(const Channel& channel, const std::string& token) const {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(channel),
                     token, kCookieLifetime.count(), channel.is_secure() ? "; Secure" : "");
}

}  // namespace skep::web
