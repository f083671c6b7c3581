#pragma once

#include "wire/expected.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"

namespace skep::client {

inline constexpr std::string_view kKeyFile = "device.key";
inline constexpr std::string_view kPairingFile = "grid.json";
/// Only a server has this one.
inline constexpr std::string_view kDatabaseFile = "space.db";

/// The grid that a device belongs to.
struct Pairing {
  /// Of this file's format.
  std::int64_t version = 1;
  std::string root_key;
  std::vector<std::string> addresses;
  /// The key of the invitation that was used, so that giving its code again does no harm.
  std::string invitation;
  SKEP_FIELDS(version, root_key, addresses, invitation)
};

/// The folder with all of one device's state. Only its owner can read it.
class Home {
 public:
  /// `folder`, or else $SKEP_HOME, $XDG_STATE_HOME/skep or ~/.local/state/skep.
  explicit Home(const std::string& folder = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const;

  /// This device's keys, made on first use.
  [[nodiscard]] wire::KeyPair keys() const;

  [[nodiscard]] std::optional<Pairing> pairing() const;
  /// This home is the one that the grid was started from.
  [[nodiscard]] bool is_root() const;
  void save(const Pairing& pairing) const;
  /// Makes this a new device: erases its keys and its pairing.
  void forget_identity() const;

  /// Takes the named lock, which lasts while the file is open. Nothing if another process has it.
  [[nodiscard]] std::optional<wire::File> try_lock(std::string_view name) const;

  [[nodiscard]] bool has(std::string_view name) const;
  /// A small file, or nothing if it is not there.
  [[nodiscard]] std::optional<std::string> read(std::string_view name) const;
  /// Replaces a small file atomically, and syncs it.
  void write(std::string_view name, std::string_view text) const;

  /// What `write_json` has stored. Nothing if the file is missing or damaged.
  template <class T>
  [[nodiscard]] std::optional<T> read_json(std::string_view name) const {
    auto stored = wire::attempt([&] { return wire::from_value<T>(parse(name)); });
    if (!stored) return std::nullopt;
    return std::move(*stored);
  }
  void write_json(std::string_view name, const wire::Value& value) const;

 private:
  /// Throws `wire::BadInput` unless the file is there, and is JSON.
  [[nodiscard]] wire::Value parse(std::string_view name) const;
  std::string path_;
};

}  // namespace skep::client
