#include "client/home.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "wire/address.hpp"
#include "wire/json.hpp"

namespace skep::client {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string default_home() {
  if (std::string home = environment("SKEP_HOME"); !home.empty()) return home;
  if (const std::string state = environment("XDG_STATE_HOME"); !state.empty()) {
    return state + "/skep";
  }
  if (const std::string user = environment("HOME"); !user.empty()) {
    return user + "/.local/state/skep";
  }
  throw wire::BadInput("neither SKEP_HOME nor HOME is set; set SKEP_HOME to a folder for Skep");
}

[[noreturn]] void throw_damaged(const std::string& path, std::string_view why) {
  throw wire::Error(wire::Code::failed, fmt::format("cannot use {}: {}", path, why));
}

}  // namespace

Home::Home(const std::string& folder)
    : path_(std::filesystem::absolute(folder.empty() ? default_home() : folder)) {}

std::string Home::operator/(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

wire::KeyPair Home::keys() const {
  if (!read(kKeyFile)) {
    // Two commands may get here at once, and must end up with the same key.
    wire::make_synced_folders(path_);
    const auto lock = wire::File::open(path_);
    flock(lock.descriptor(), LOCK_EX);
    if (!read(kKeyFile)) write(kKeyFile, wire::to_hex(wire::KeyPair::generate().secret) + "\n");
  }
  const std::string text = read(kKeyFile).value_or("");
  std::array<std::uint8_t, 32> secret{};
  if (!wire::from_hex(text.substr(0, text.find('\n')), secret)) {
    throw_damaged(*this / kKeyFile, "it does not hold a key");
  }
  return wire::KeyPair::from_secret(secret);
}

std::optional<Pairing> Home::pairing() const {
  const std::optional<std::string> text = read(kPairingFile);
  if (!text) return std::nullopt;
  try {
    const std::optional<wire::Value> json = wire::parse_json(*text);
    if (!json) throw wire::BadInput("it is not JSON");
    auto pairing = wire::from_value<Pairing>(*json);
    if (pairing.version > Pairing().version) throw wire::BadInput("it is from a newer Skep");
    if (pairing.addresses.empty()) throw wire::BadInput("it has no address");
    for (const std::string& address : pairing.addresses) wire::Address::parse(address);
    wire::PublicKey::from_hex(pairing.root_key);
    return pairing;
  } catch (const wire::BadInput& cause) {
    throw_damaged(*this / kPairingFile, cause.what());
  }
}

bool Home::is_root() const {
  const std::optional<Pairing> grid = pairing();
  return grid && grid->root_key == keys().key.hex();
}

void Home::save(const Pairing& pairing) const { write_json(kPairingFile, wire::to_value(pairing)); }

void Home::forget_identity() const {
  wire::remove_tree(*this / kPairingFile);
  wire::remove_tree(*this / kKeyFile);
}

std::optional<wire::File> Home::try_lock(std::string_view name) const {
  wire::make_synced_folders(path_);
  auto file = wire::File::open_or_create(*this / fmt::format("{}.lock", name));
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return file;
}

bool Home::has(std::string_view name) const {
  return access((*this / name).c_str(), F_OK) == 0 || errno != ENOENT;
}

std::optional<std::string> Home::read(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return wire::File::open(*this / name).read_to_end();
}

void Home::write(std::string_view name, std::string_view text) const {
  if (read(name) == text) return;  // So that a full disk stops no server from starting.
  wire::make_synced_folders(path_);
  wire::PendingFile file(*this / name, 0600);
  file.file().write(text);
  file.publish_synced();
}

void Home::write_json(std::string_view name, const wire::Value& value) const {
  write(name, wire::to_json(value) + "\n");
}

wire::Value Home::parse(std::string_view name) const {
  std::optional<wire::Value> json = wire::parse_json(read(name).value_or(""));
  if (!json) throw wire::BadInput("it is not JSON");
  return std::move(*json);
}

}  // namespace skep::client
