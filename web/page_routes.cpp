// The page's own files, pairing, and what the page shows besides jobs.

#include <fmt/core.h>

#include "client/device_status.hpp"
#include "web/page_files.hpp"
#include "web/routes.hpp"

namespace skep::web {
namespace {

/// Nothing inline runs, and no string can be turned into markup.
constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "
    "'script'";

/// What the pairing screen is made of.
constexpr auto kOpenFiles =
    std::to_array<std::string_view>({"pair.js", "key.js", "base.css", "icon.svg"});
constexpr std::int64_t kPairingBytes = 1 << 10;

std::string media_type(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/plain; charset=utf-8";
}

void send_page_file(const Call& call, const std::string& name, Fields fields = {}) {
  const std::optional<std::string_view> text = page_file(name);
  if (!text) throw Refusal(404, "not_found", "there is no such file");
  fields["Content-Type"] = media_type(name);
  fields["Content-Security-Policy"] = kPagePolicy;
  call.exchange.reply({200, std::move(fields)}, *text);
}

}  // namespace

void get_page(Call& call) {
  if (call.caller.key.empty()) return get_pairing_page(call);
  const Guard& guard = call.services.guard;
  send_page_file(
      call, "index.html",
      {{"Set-Cookie", guard.cookie_for(call.exchange.channel(), guard.token_in(call.exchange))}});
}

void get_pairing_page(Call& call) { send_page_file(call, "pair.html"); }

void get_page_file(Call& call) {
  if (call.caller.key.empty() && std::ranges::count(kOpenFiles, call.names[0]) == 0)
    throw unpaired();
  send_page_file(call, call.names[0]);
}

void get_description(Call& call) { send_page_file(call, "openapi.yaml"); }

void post_pairing(Call& call) {
  Pairing pairing{.before = call.caller};
  Form form = call.form(kPairingBytes);
  form.get("secret", pairing.secret);
  form.get("nonce", pairing.nonce);
  form.get("name", pairing.name);
  form.finish();
  const std::string token = pair_phone(call.client(), pairing);
  if (const std::optional<Caller> paired = find_caller(call.client(), token))
    has_page_key(call.client(), *paired, Guard::page_key_in(call.exchange));
  call.exchange.reply(
      {204, {{"Set-Cookie", call.services.guard.cookie_for(call.exchange.channel(), token)}}}, {});
}

void get_session(Call& call) {
  call.reply(wire::Map{{"name", call.caller.name},
                       {"commands", call.caller.commands},
                       {"share", call.services.desk.share.is_open()},
                       {"version", wire::release()}});
}

wire::Value device_list(const client::Client& client) {
  wire::List devices;
  for (const client::Device& device : client.devices()) devices.push_back(json_form(device));
  return wire::Map{{"devices", std::move(devices)}};
}

void get_devices(Call& call) { call.reply(device_list(call.client())); }

void get_share(Call& call) {
  const auto entries = call.services.desk.share.list(call.exchange.query("path").value_or(""));
  call.reply(wire::Map{{"entries", wire::to_value(entries)}});
}

}  // namespace skep::web
