#include "jobs/run/deliveries.hpp"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include "wire/checksums.hpp"
#include "wire/expected.hpp"
#include "wire/keys.hpp"

namespace skep::jobs::run {
namespace {

using Delivery = std::array<std::uint64_t, 2>;

std::uint64_t fingerprint_of(const wire::Content& content) {
  wire::Checksums sums;
  content.read_chunks([&](std::string_view chunk) { sums.add(chunk); });
  return wire::checksum(sums.finish());
}

}  // namespace

Deliveries::Deliveries(std::string path) : path_(std::move(path)) {
  wire::attempt([&] {
    const std::int64_t size = wire::File::open(path_).size();
    const wire::Mapped log(wire::Content::of_file(path_, 0, size));
    for (const auto& [name, content] : wire::view_as<Delivery>(log.bytes()))
      earlier_[name] = content;
    // It is written anew once most of it is superseded, or if a full disk has cut its last pair.
    const auto live = static_cast<std::int64_t>(earlier_.size() * sizeof(Delivery));
    if (size <= 2 * live && size % std::int64_t{sizeof(Delivery)} == 0) return wire::Ok{};
    std::string pairs;
    for (const auto& [name, content] : earlier_) {
      const Delivery pair{name, content};
      pairs += wire::bytes_of(std::span(pair));
    }
    wire::PendingFile fresh(path_, 0600);
    fresh.file().write(pairs);
    fresh.publish();
    return wire::Ok{};
  });
}

bool Deliveries::is_unchanged(const std::string& name, const wire::File& file) const {
  const auto known = earlier_.find(wire::checksum(name));
  return known != earlier_.end() && known->second == fingerprint_of(wire::Content::of_input(file));
}

void Deliveries::note(const std::string& name, const wire::Content& content) {
  if (path_.empty()) return;
  wire::attempt([&] {
    if (log_.descriptor() < 0) {
      wire::make_folders(std::filesystem::path(path_).parent_path());
      log_ = {open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), path_};
    }
    const Delivery pair{wire::checksum(name), fingerprint_of(content)};
    log_.write(wire::bytes_of(std::span(pair)));
    return wire::Ok{};
  });
}

}  // namespace skep::jobs::run
