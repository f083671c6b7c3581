#include "web/credentials.hpp"

#include <fmt/core.h>

#include <mutex>
#include <thread>

#include "client/connection.hpp"
#include "web/guard.hpp"
#include "web/server.hpp"
#include "wire/keys.hpp"
#include "wire/text.hpp"

namespace skep::web {
namespace {

constexpr std::size_t kSecretBytes = 18;
constexpr std::size_t kPhoneNameBytes = 64;
constexpr std::size_t kLeastNonceBytes = 16;
constexpr auto kPatienceForCertificate = std::chrono::seconds(5);

std::string member_key(const std::string& token) {
  return "phone " + wire::to_hex(wire::sha256(token));
}

std::string invitation_key(const std::string& secret) {
  return "phone invitation " + wire::to_hex(wire::sha256(secret));
}

struct PageKey {
  SKEP_TYPE(page_key)
  std::string hash;
  SKEP_FIELDS(hash)
};

std::string page_key_of(const Caller& caller) { return "key of " + caller.key; }

std::string token_from(const std::string& seed) {
  const wire::Hash hash = wire::sha256(seed);
  return "skep_" + wire::to_base64url(wire::bytes_of(std::span(hash)));
}

/// Any text will do that `skep devices` can show and `skep revoke` can take.
void require_phone_name(const std::string& name) {
  if (name.empty() || name.size() > kPhoneNameBytes || wire::printable(name) != name ||
      name.starts_with('-') || name.starts_with(' ') || name.ends_with(' ')) {
    throw wire::BadInput(
        "a name is 1 to 64 bytes of text on one line, with no dash in front and no space at either "
        "end");
  }
}

bool is_taken(const std::vector<client::Device>& devices, const std::string& name) {
  return std::ranges::count(devices, name, &client::Device::name) > 0;
}

wire::Put put_phone(const std::string& token, const std::string& name,
                    const client::Invited& terms) {
  wire::Put put = client::put_keyed(
      client::kMembersSpace, member_key(token),
      client::Member{
          .name = name, .inviter = terms.inviter, .phone = true, .commands = terms.commands});
  put.ttl = terms.term;
  return put;
}

std::optional<Caller> caller_under(const client::Client& client, const std::string& key) {
  client::Connection& connection = connection_of(client);
  const auto entry = connection.find(connection.root(), client::kMembersSpace, key);
  const auto member = entry ? client::body_of<client::Member>(entry->tuple) : std::nullopt;
  if (!member || member->revoked) return std::nullopt;
  return Caller{key, member->name, member->commands};
}

/// The root's, if it has one.
Site chosen_site(client::Connection& connection) {
  client::Entries sites =
      connection.list(connection.root(), client::read_now(kSitesSpace, client::every<Site>()));
  std::ranges::stable_partition(sites, [&](const wire::Entry& entry) {
    return wire::PublicKey::from_hex(entry.key).server_id() == connection.root();
  });
  for (Site& site : client::bodies_of<Site>(sites)) {
    if (!site.addresses.empty()) return site;
  }
  throw wire::BadInput(
      "no server has the page; start the root without `--web off`, on a free port");
}

/// Its certificate may be made anew for that host, so the fingerprint is only then known.
Site site_that_goes_by(client::Connection& connection, const std::string& host) {
  for (const auto end = Clock::now() + kPatienceForCertificate;;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    Site site = chosen_site(connection);
    if (std::ranges::count(site.named, host) > 0 || Clock::now() > end) return site;
  }
}

}  // namespace

PhoneInvitation invite_phone(const client::Client& client, const PhoneTerms& terms,
                             wire::Duration ttl, const std::string& address) {
  client::Connection& connection = connection_of(client);
  const Site site = chosen_site(connection);
  const wire::Address own = wire::Address::parse(site.addresses.front());
  const wire::Address where = address.empty() ? own : wire::Address::parse(address, own.port);

  const std::string secret = wire::to_base64url(wire::random_bytes(kSecretBytes));
  wire::Put invited = client::put_keyed(
      client::kMembersSpace, invitation_key(secret),
      client::Invited{.term = terms.term, .inviter = client.name(), .commands = terms.commands});
  invited.ttl = ttl;
  connection.commit(
      connection.root(),
      {.changes = {std::move(invited),
                   client::put_keyed(kSitesSpace, host_name_key(wire::lower_case(where.host)),
                                     HostName{})}});
  // What follows the # reaches no log and no Referer.
  return {url_of(site, where) + "pair#" + secret,
          site_that_goes_by(connection, wire::lower_case(where.host))};
}

std::string make_token(const client::Client& client, const PhoneTerms& terms,
                       const std::string& name) {
  require_phone_name(name);
  if (is_taken(client.devices(), name))
    throw wire::BadInput(fmt::format("another device is named {}; choose another name", name));
  std::string token = token_from(wire::random_bytes(sizeof(wire::Hash)));
  client::Connection& connection = connection_of(client);
  connection.commit(
      connection.root(),
      {.changes = {
           put_phone(token, name,
                     {.term = terms.term, .inviter = client.name(), .commands = terms.commands})}});
  return token;
}

std::string pair_phone(const client::Client& client, const Pairing& pairing) {
  const std::string& secret = pairing.secret;
  const std::string& name = pairing.name;
  require_phone_name(name);
  if (pairing.nonce.size() < kLeastNonceBytes)
    throw wire::BadInput("the nonce is at least 16 random characters");
  client::Connection& connection = connection_of(client);
  const auto find_invitation = [&] {
    return connection.find(connection.root(), client::kMembersSpace, invitation_key(secret));
  };
  const auto refusal = [](std::string_view why) {
    return wire::Error(
        wire::Code::refused,
        fmt::format("this invitation {}; make another with `skep invite --phone`", why));
  };
  // Strangers do not get as far as the lock, under which two phones cannot take one name.
  static std::mutex naming;
  const auto lock = find_invitation() ? std::unique_lock(naming) : std::unique_lock<std::mutex>();
  const std::optional<wire::Entry> entry = lock ? find_invitation() : std::nullopt;
  auto invited = entry ? client::body_of<client::Invited>(entry->tuple) : std::nullopt;
  if (!invited) throw refusal("has expired, or is mistyped");
  std::string token = token_from(secret + " " + pairing.nonce);
  if (invited->used_by == member_key(token) && find_caller(client, token)) return token;
  if (!invited->used_by.empty()) throw refusal("has been used");

  std::vector<client::Device> devices = client.devices();
  std::erase_if(devices,
                [&](const client::Device& device) { return device.name == pairing.before.name; });
  std::string unique = name;
  for (int number = 2; is_taken(devices, unique); ++number)
    unique = fmt::format("{}-{}", name, number);
  invited->used_by = member_key(token);
  wire::Put used = client::put_keyed(client::kMembersSpace, entry->key, *invited);
  used.ttl = client::kUsedInvitationLifetime;
  wire::Batch batch{.guards = {wire::HasVersion{client::kMembersSpace, entry->key, entry->id}},
                    .changes = {put_phone(token, unique, *invited), std::move(used)}};
  if (!pairing.before.key.empty()) {
    batch.changes.emplace_back(wire::Remove{client::kMembersSpace, pairing.before.key});
    batch.changes.emplace_back(wire::Remove{client::kMembersSpace, page_key_of(pairing.before)});
  }
  connection.commit(connection.root(), std::move(batch));
  wire::log_info("paired with " + unique);
  return token;
}

std::optional<Caller> find_caller(const client::Client& client, const std::string& token) {
  return token.empty() ? std::nullopt : caller_under(client, member_key(token));
}

bool has_page_key(const client::Client& client, const Caller& caller, const std::string& key) {
  client::Connection& connection = connection_of(client);
  const PageKey given{wire::to_hex(wire::sha256(key))};
  if (const auto known =
          connection.find(connection.root(), client::kMembersSpace, page_key_of(caller)))
    return client::body_of<PageKey>(known->tuple).value_or(PageKey()).hash == given.hash;
  if (key.empty()) return true;
  wire::Put first = client::put_keyed(client::kMembersSpace, page_key_of(caller), given);
  first.keep = true;
  connection.commit(connection.root(), {.changes = {std::move(first)}, .urgent = true});
  return has_page_key(client, caller, key);
}

bool is_still_member(const client::Client& client, const Caller& caller) {
  return caller_under(client, caller.key).has_value();
}

}  // namespace skep::web
