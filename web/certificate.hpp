#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/home.hpp"

struct ssl_ctx_st;

namespace skep::web {

inline constexpr std::string_view kCertificateFile = "web.crt";
inline constexpr std::string_view kCertificateKeyFile = "web.key";

/// What the server shows to browsers, with its key.
class Certificate {
 public:
  /// The home's own. On first use it is made, for `hosts`, and signed by itself.
  static Certificate own(const client::Home& home, const std::vector<std::string>& hosts);
  /// Replaces the home's own with one for `hosts`, under the same key.
  static Certificate renewed(const client::Home& home, const std::vector<std::string>& hosts);
  /// From PEM files. Throws `wire::BadInput`.
  static Certificate load(const std::string& chain_file, const std::string& key_file);

  /// Its SHA-256, as browsers show it.
  [[nodiscard]] std::string fingerprint() const;
  /// The host names that it is for, wildcards left out.
  [[nodiscard]] std::vector<std::string> names() const;
  /// `host` is a name or a number.
  [[nodiscard]] bool is_for(const std::string& host) const;
  [[nodiscard]] ssl_ctx_st* context() const { return context_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace skep::web
