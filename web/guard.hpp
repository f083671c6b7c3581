#pragma once

// What keeps other web sites out. A page elsewhere can make a browser send requests here, and by
// pointing its own name at this address it could read the replies too.

#include "client/client.hpp"
#include "web/exchange.hpp"

namespace skep::web {

class Guard {
 public:
  /// `hosts` are the names and numbers that the server knows itself by.
  Guard(client::Client client, Certificate certificate, std::vector<std::string> hosts);

  /// Each throws `Refusal`.
  void check_host(const Exchange& exchange) const;
  static void check_origin(const Exchange& exchange);

  /// Nothing that was said can have been overheard.
  static bool is_private(const Channel& channel);

  /// From the Authorization field, or else the cookie. Empty if there is none.
  [[nodiscard]] std::string token_in(const Exchange& exchange) const;
  /// What the page sends beside its cookie: in a field, or where it cannot set one, in the query.
  static std::string page_key_in(const Exchange& exchange);
  /// The value of a Set-Cookie field.
  [[nodiscard]] std::string cookie_for(const Channel& channel, const std::string& token) const;

 private:
  [[nodiscard]] bool is_own(const std::string& host) const;
  [[nodiscard]] std::string cookie_name(const Channel& channel) const;

  client::Client client_;
  Certificate certificate_;
  std::vector<std::string> hosts_;
};

}  // namespace skep::web
