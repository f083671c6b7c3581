#include "wire/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "wire/error.hpp"
#include "wire/text.hpp"

namespace skep::wire {

Address Address::parse(std::string_view text, int default_port) {
  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const std::size_t end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  Address address{std::string(bracketed ? text.substr(1, end - 2) : text.substr(0, end)),
                  default_port};
  bool valid = !address.host.empty() && address.host.size() < 256 &&
               std::ranges::all_of(address.host, [](unsigned char c) {
                 return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == ':';
               });
  if (end < text.size()) {
    const char* last = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data() + end + 1, last, address.port);
    valid = valid && text[end] == ':' && error == std::errc() && rest == last &&
            address.port >= 0 && address.port <= 65535;
  }
  if (!valid) {
    throw BadInput(fmt::format("'{}' is not an address; write it like 192.168.1.20:{}",
                               printable(text), default_port));
  }
  return address;
}

std::string Address::text() const {
  return is_ipv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace skep::wire
