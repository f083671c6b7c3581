#pragma once

// A phone is a member of the grid that has a token instead of a key. The root stores only hashes:
// of the token as the member's key, and of an invitation's secret as that of its tuple. Neither has
// the form of a public key, so a phone can never open a link of the grid's own.

#include "client/client.hpp"
#include "web/site.hpp"

namespace skep::web {

struct PhoneTerms {
  bool commands = false;
  /// How long the membership lasts. Absent is until it is revoked.
  std::optional<wire::Duration> term;
};

struct PhoneInvitation {
  std::string url;
  Site site;
};

/// A link that pairs one browser within `ttl`. `address` takes the place of the site's own.
/// Throws `wire::BadInput` if no server has a page.
PhoneInvitation invite_phone(const client::Client& client, const PhoneTerms& terms,
                             wire::Duration ttl, const std::string& address);

/// A new member named `name`, for a script. Gives its token.
std::string make_token(const client::Client& client, const PhoneTerms& terms,
                       const std::string& name);

struct Caller {
  /// Of its member.
  std::string key;
  std::string name;
  bool commands = false;
};

struct Pairing {
  std::string secret;
  /// With the same one the token is given again, so that a lost reply can be asked for.
  std::string nonce;
  /// One that is taken gets a number.
  std::string name;
  /// The member that this browser was until now, if any. The new one replaces it.
  Caller before;
};

/// Uses an invitation up, and gives the token. Throws `Code::refused`.
std::string pair_phone(const client::Client& client, const Pairing& pairing);

/// A browser sends its cookie to every server on the host. So the page also keeps a key, where only
/// it can read that, and from the first time that a token comes with one it counts only with that
/// one.
bool has_page_key(const client::Client& client, const Caller& caller, const std::string& key);

/// Nothing if the token is unknown, revoked or past its term.
std::optional<Caller> find_caller(const client::Client& client, const std::string& token);
bool is_still_member(const client::Client& client, const Caller& caller);

}  // namespace skep::web
