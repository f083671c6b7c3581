#include "jobs/run/spool.hpp"

#include <array>

#include "wire/content.hpp"

namespace skep::jobs::run {
namespace {

using Place = std::array<std::int64_t, 2>;
constexpr std::int64_t kPlaceBytes = sizeof(Place);

}  // namespace

void Spool::put(std::int64_t number, std::string_view record) {
  if (numbers_.empty()) {
    const wire::TempFolder folder;  // The files outlast their names.
    places_ = wire::File::create(folder / "places");
    records_ = wire::File::create(folder / "records");
  }
  const Place place{end_, std::ssize(record)};
  places_.write_at(number * kPlaceBytes, wire::bytes_of(std::span(place)));
  records_.write_at(end_, record);
  end_ += std::ssize(record);
  numbers_.insert(number);
}

std::optional<std::int64_t> Spool::first_from(std::int64_t number) const {
  return numbers_.next_present(number);
}

std::string Spool::get(std::int64_t number) const {
  Place place{};
  places_.read_at(number * kPlaceBytes, {reinterpret_cast<char*>(place.data()), sizeof place});
  std::string record(static_cast<std::size_t>(place[1]), '\0');
  records_.read_at(place[0], record);
  return record;
}

}  // namespace skep::jobs::run
