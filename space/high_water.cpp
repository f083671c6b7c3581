#include "space/high_water.hpp"

#include <fmt/format.h>

#include "wire/expected.hpp"
#include "wire/keys.hpp"
#include "wire/text.hpp"

namespace skep::space {
namespace {

/// One line of fixed length, with a checksum.
std::string text_of(const HighWater::Mark& mark) {
  const std::string numbers =
      fmt::format("{:019} {:019}", mark.commits, mark.running_time.time_since_epoch().count());
  return fmt::format("{} {:016x}\n", numbers, wire::checksum(numbers));
}

}  // namespace

HighWater::Mark HighWater::read(const std::string& database) {
  auto mark = wire::attempt([&] {
    const std::string text = wire::File::open(path_for(database)).read_to_end();
    const std::vector<std::string> words = wire::split(text, ' ');
    const Mark found{wire::parse_integer(words.at(0), 0, INT64_MAX),
                     wire::Instant(wire::Duration(wire::parse_integer(words.at(1), 0, INT64_MAX)))};
    return text_of(found) == text ? found : Mark();
  });
  return mark ? *mark : Mark();
}

void HighWater::write(const Mark& mark) {
  wire::attempt([&] {
    if (file_.descriptor() < 0) file_ = wire::File::open_or_create(path_);
    file_.write_at(0, text_of(mark));
    return wire::Ok{};
  });
}

}  // namespace skep::space
