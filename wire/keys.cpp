#include "wire/keys.hpp"

#include <openssl/evp.h>
#include <sodium.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace skep::wire {
namespace {

constexpr int kBase64Variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw Error(Code::failed, "libsodium cannot start");
}

void require_hashed(bool worked) {
  if (!worked) throw Error(Code::failed, "OpenSSL cannot compute SHA-256");
}

std::int64_t leading_number(std::span<const std::uint8_t> bytes) {
  std::uint64_t word = 0;
  for (const std::uint8_t byte : bytes.first(8)) word = word << 8 | byte;
  return static_cast<std::int64_t>(word >> 1);
}

}  // namespace

PublicKey PublicKey::from_hex(std::string_view hex) {
  PublicKey key;
  if (!wire::from_hex(hex, key.bytes)) throw BadInput("a key is 64 hexadecimal digits");
  return key;
}

PublicKey PublicKey::from_bytes(std::string_view bytes) {
  PublicKey key;
  if (bytes.size() != key.bytes.size()) throw BadInput("a key is 32 bytes");
  std::memcpy(key.bytes.data(), bytes.data(), bytes.size());
  return key;
}

ServerId PublicKey::server_id() const { return ServerId{leading_number(bytes)}; }

KeyPair KeyPair::generate() { return derive(random_bytes(32)); }

KeyPair KeyPair::from_secret(const std::array<std::uint8_t, 32>& secret) {
  start_sodium();
  KeyPair pair{.secret = secret};
  crypto_scalarmult_base(pair.key.bytes.data(), secret.data());
  return pair;
}

KeyPair KeyPair::derive(std::string_view seed) { return from_secret(sha256(seed)); }

std::string random_bytes(std::size_t count) {
  start_sodium();
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::int64_t random_number() { return leading_number(view_as<std::uint8_t>(random_bytes(8))); }

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require_hashed(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

void Sha256::add(std::string_view data) {
  require_hashed(EVP_DigestUpdate(context_.get(), data.data(), data.size()) == 1);
}

Hash Sha256::finish() {
  Hash hash;
  require_hashed(EVP_DigestFinal_ex(context_.get(), hash.data(), nullptr) == 1);
  return hash;
}

Hash sha256(std::string_view data) {
  // OpenSSL is faster, but starting it takes a millisecond, which a short command would notice.
  constexpr std::size_t kWorthOpenSsl = 4 << 10;
  if (data.size() < kWorthOpenSsl) {
    Hash hash;
    crypto_hash_sha256(hash.data(), view_as<unsigned char>(data).data(), data.size());
    return hash;
  }
  Sha256 hasher;
  hasher.add(data);
  return hasher.finish();
}

Hash sha256(const Content& content) {
  Sha256 hasher;
  content.read_chunks([&](std::string_view chunk) { hasher.add(chunk); });
  return hasher.finish();
}

std::uint64_t checksum(std::string_view data) {
  constexpr std::array<std::uint8_t, crypto_shorthash_siphash24_KEYBYTES> kNoKey{};
  std::array<std::uint8_t, crypto_shorthash_siphash24_BYTES> sum{};
  crypto_shorthash_siphash24(sum.data(), view_as<unsigned char>(data).data(), data.size(),
                             kNoKey.data());
  return static_cast<std::uint64_t>(leading_number(sum));
}

std::string to_base64url(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), kBase64Variant), '\0');
  sodium_bin2base64(text.data(), text.size(), view_as<unsigned char>(bytes).data(), bytes.size(),
                    kBase64Variant);
  text.pop_back();  // The terminator.
  return text;
}

std::optional<std::string> from_base64url(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), nullptr, &size, nullptr, kBase64Variant) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace skep::wire
