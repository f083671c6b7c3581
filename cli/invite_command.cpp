// invite.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/qr_code.hpp"
#include "web/credentials.hpp"
#include "wire/address.hpp"

namespace skep::cli {
namespace {

std::string phone_advice(const web::PhoneInvitation& invitation, wire::Duration ttl) {
  std::string text = fmt::format("Scan this with the phone's camera. It works once, within {}.\n",
                                 wire::format_duration(ttl));
  if (invitation.url.starts_with("http:")) {
    return text +
           "Only a browser on the server's own machine can open it, since that listens on "
           "loopback.\n";
  }
  if (invitation.site.self_signed) {
    text +=
        "The browser will warn that the connection is not private, because Skep made the\n"
        "certificate itself. Go on if the certificate that it shows has this fingerprint.\n";
  }
  return text + fmt::format("SHA-256 fingerprint: {}\n", invitation.site.fingerprint);
}

struct InviteCommand {
  client::InviteOptions options;
  bool phone = false;
  bool commands = false;
  std::optional<std::string> token;
  Connector connector;

  void declare(const Command& command) {
    command.flag("--guest", "The device can only lend its processor, to jobs posted with --guests",
                 options.guest);
    command.flag("--pilots", "The device can only run `skep pilots`, as on a cluster's login node",
                 options.launcher);
    command.flag("--phone", "Print a link and a QR code that pair one browser", phone);
    command.option("--token", "NAME",
                   "Print a token for the HTTP API, listed as a device of this name",
                   [this](const std::string& name) { token = name; });
    command.flag("--commands", "That browser or token may post commands too", commands);
    command.option("--ttl", "DURATION", "How long the code works (default: 10m)",
                   [this](const std::string& text) { options.ttl = wire::parse_duration(text); });
    command.option("--for", "DURATION",
                   "How long the membership lasts (default: until it is revoked)",
                   [this](const std::string& text) { options.term = wire::parse_duration(text); });
    command.repeated("--address", "HOST:PORT",
                     "Where the new device finds the root, or a phone its page; may be repeated",
                     [this](const std::string& text) {
                       wire::Address::parse(text);
                       options.addresses.push_back(text);
                     });
    connector.declare(command);
  }

  Exit run() {
    if (std::ranges::count(std::array{options.guest, options.launcher, phone, token.has_value()},
                           true) > 1)
      throw wire::BadInput("give only one of --guest, --pilots, --phone and --token");
    if (commands && !phone && !token)
      throw wire::BadInput("--commands goes with --phone or --token");
    if (phone && options.addresses.size() > 1)
      throw wire::BadInput("a phone's link has only one --address");
    if (token && !options.addresses.empty()) throw wire::BadInput("a token has no --address");
    const client::Client client = connector.connect();
    if (token) {
      print_out(web::make_token(client, {commands, options.term}, *token) + "\n");
    } else if (phone) {
      const web::PhoneInvitation invitation =
          web::invite_phone(client, {commands, options.term}, options.ttl,
                            options.addresses.empty() ? "" : options.addresses[0]);
      print_error_text(qr_code(invitation.url, stderr_has_colour()) +
                       phone_advice(invitation, options.ttl));
      print_out(invitation.url + "\n");
    } else {
      print_out(client.invite(options) + "\n");
      if (stdout_is_terminal()) {
        say(fmt::format("on the new device, run `skep {} CODE`; it works once, within {}",
                        options.launcher ? "join" : "work", wire::format_duration(options.ttl)));
      }
    }
    return Exit::success;
  }
};

}  // namespace

void add_invite_command(const Command& program) {
  add_command<InviteCommand>(program, "invite", "Print a code that pairs one more device",
                             "skep invite\nskep invite --ttl 1h --address home.example.org:7537\n"
                             "skep invite --phone --commands\nskep invite --token backup-script");
}

}  // namespace skep::cli
