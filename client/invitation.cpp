#include "client/invitation.hpp"

#include "wire/address.hpp"

namespace skep::client {
namespace {

// After the prefix, in base64url: a checksum, the root's key, the secret, and the addresses with
// spaces between them.
constexpr std::string_view kCodePrefix = "skep1-";
constexpr std::size_t kChecksumBytes = 3;
constexpr std::size_t kSecretBytes = 16;

std::string checksum_of(std::string_view body) {
  const wire::Hash hash = wire::sha256(body);
  return {hash.begin(), hash.begin() + kChecksumBytes};
}

}  // namespace

Invitation Invitation::make(const wire::PublicKey& root, std::vector<std::string> addresses) {
  return {root, std::move(addresses), wire::random_bytes(kSecretBytes)};
}

Invitation Invitation::parse(std::string_view code) {
  if (!code.starts_with(kCodePrefix)) {
    throw wire::BadInput(
        "that is not an invitation code; `skep invite` prints one, starting with skep1-");
  }
  const std::string bytes = wire::from_base64url(code.substr(kCodePrefix.size())).value_or("");
  std::string_view rest = bytes;
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  };
  const std::string_view checksum = take(kChecksumBytes);
  if (rest.size() <= sizeof(wire::PublicKey) + kSecretBytes || checksum != checksum_of(rest)) {
    throw wire::BadInput("the invitation code is mistyped or cut short; copy it again, whole");
  }
  Invitation invitation{.root = wire::PublicKey::from_bytes(take(sizeof(wire::PublicKey)))};
  invitation.secret = take(kSecretBytes);
  for (; !rest.empty(); take(1)) {
    invitation.addresses.push_back(wire::Address::parse(take(rest.find(' '))).text());
  }
  return invitation;
}

std::string Invitation::code() const {
  std::string body = std::string(wire::bytes_of(std::span(root.bytes))) + secret;
  for (const std::string& address : addresses) body += address + " ";
  body.pop_back();
  return std::string(kCodePrefix) + wire::to_base64url(checksum_of(body) + body);
}

wire::Put Invitation::put(wire::Duration ttl, const Invited& terms) const {
  wire::Put put = put_keyed(kMembersSpace, keys().key.hex(), terms);
  put.ttl = ttl;
  return put;
}

wire::KeyPair Invitation::keys() const {
  return wire::KeyPair::derive("skep invitation " + secret);
}

}  // namespace skep::client
