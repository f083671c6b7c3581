#include "coordinator/atlas.hpp"

#include <fmt/core.h>
#include <maxminddb.h>

#include <array>
#include <memory>

#include "wire/text.hpp"

namespace skep::coordinator {
namespace {

std::optional<double> coordinate(MMDB_entry_s& entry, const char* name) {
  MMDB_entry_data_s data{};
  const std::array<const char*, 3> path{"location", name, nullptr};
  if (MMDB_aget_value(&entry, &data, path.data()) != MMDB_SUCCESS || !data.has_data)
    return std::nullopt;
  if (data.type == MMDB_DATA_TYPE_FLOAT) return data.float_value;
  return data.type == MMDB_DATA_TYPE_DOUBLE ? std::optional(data.double_value) : std::nullopt;
}

}  // namespace

Atlas open_atlas(const std::string& path) {
  auto opened = std::make_unique<MMDB_s>();
  if (const int status = MMDB_open(path.c_str(), MMDB_MODE_MMAP, opened.get());
      status != MMDB_SUCCESS) {
    throw wire::BadInput(fmt::format("cannot read {} as a MaxMind database: {}",
                                     wire::printable(path), MMDB_strerror(status)));
  }
  const std::shared_ptr<MMDB_s> database(opened.release(), [](MMDB_s* open) {
    MMDB_close(open);
    delete open;
  });
  return [database](const std::string& address) -> std::optional<client::Location> {
    int bad_address = 0;
    int bad_database = 0;
    // It takes only numeric addresses, so nothing is looked up on the network.
    MMDB_lookup_result_s found =
        MMDB_lookup_string(database.get(), address.c_str(), &bad_address, &bad_database);
    if (bad_address != 0 || bad_database != MMDB_SUCCESS || !found.found_entry) return std::nullopt;
    const auto latitude = coordinate(found.entry, "latitude");
    const auto longitude = coordinate(found.entry, "longitude");
    return latitude && longitude ? std::optional(client::Location{*latitude, *longitude})
                                 : std::nullopt;
  };
}

}  // namespace skep::coordinator
