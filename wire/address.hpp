#pragma once

#include <string>
#include <string_view>

namespace skep::wire {

inline constexpr int kDefaultPort = 7537;

struct Address {
  /// A name or a number. An IPv6 number has no brackets here.
  std::string host;
  int port = kDefaultPort;

  /// Reads `HOST:PORT`, `[IPV6]:PORT`, or a host alone. Throws `BadInput`.
  static Address parse(std::string_view text, int default_port = kDefaultPort);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }
};

}  // namespace skep::wire
