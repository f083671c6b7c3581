#pragma once

#include "wire/content.hpp"

struct evp_md_ctx_st;

namespace skep::wire {

/// A Curve25519 public key: a device's identity.
struct PublicKey {
  std::array<std::uint8_t, 32> bytes{};
  auto operator<=>(const PublicKey&) const = default;

  [[nodiscard]] std::string hex() const { return to_hex(bytes); }
  /// These throw `BadInput`.
  static PublicKey from_hex(std::string_view hex);
  static PublicKey from_bytes(std::string_view bytes);

  /// The id of the server that has this key.
  [[nodiscard]] ServerId server_id() const;
};

struct KeyPair {
  PublicKey key;
  std::array<std::uint8_t, 32> secret{};

  static KeyPair generate();
  static KeyPair from_secret(const std::array<std::uint8_t, 32>& secret);
  /// The same seed gives the same pair on every device.
  static KeyPair derive(std::string_view seed);
};

/// From the operating system's secure source.
std::string random_bytes(std::size_t count);
/// The same, as a non-negative number.
std::int64_t random_number();

/// Hashes data that comes in parts.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view data);
  Hash finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

Hash sha256(std::string_view data);
/// Reads the content in bounded memory.
Hash sha256(const Content& content);

/// Quick, and the same on every machine. It shows damage, but not tampering.
std::uint64_t checksum(std::string_view data);

/// Unpadded RFC 4648 base 64. The URL-safe alphabet makes one shell-safe word.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

}  // namespace skep::wire
