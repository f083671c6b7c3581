#include "formats/timestamp.hpp"

#include <chrono>

#include "formats/number.hpp"

namespace skep::formats {
namespace {

class TimestampParser {
 public:
  explicit TimestampParser(std::string_view text) : rest_(text) {}

  std::optional<Timestamp> parse(DateOrder order) {
    const bool time_only = order == DateOrder::year_first && rest_.find(':') <= 2;
    if (!time_only) read_date(order);
    if (time_only || take("T") || take(" ")) read_time();
    if (!valid_ || !rest_.empty()) return std::nullopt;
    return stamp_;
  }

 private:
  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take_separator() { return take("-") || take("/") || take("."); }

  [[nodiscard]] bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  int digits(int fewest, int most) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, rest_.remove_prefix(1)) {
      value = 10 * value + (rest_.front() - '0');
    }
    valid_ &= count >= fewest;
    return value;
  }

  void read_date(DateOrder order) {
    if (order == DateOrder::year_first) {
      const int year = digits(4, 4);
      // With a point, 2024.03 would be a number.
      const bool needs_day = rest_.starts_with('.');
      const int fewest = take_separator() ? 1 : 2;
      const int month = digits(fewest, 2);
      const bool has_day = fewest == 2 || take_separator() || needs_day;
      return set_date(year, month, has_day ? digits(fewest, 2) : 1);
    }
    const int first = digits(1, 2);
    valid_ &= take_separator();
    const int second = digits(1, 2);
    valid_ &= take_separator();
    int year = digits(2, 4);
    if (year < 100) year += year < 69 ? 2000 : 1900;
    if (order == DateOrder::day_first) return set_date(year, second, first);
    set_date(year, first, second);
  }

  void set_date(int year, int month, int day) {
    const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
    valid_ &= date.ok() && year >= 1000 && year < 3000;
    if (!valid_) return;
    stamp_.seconds =
        std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count();
    stamp_.months = 12 * year + month;
    stamp_.day = day;
  }

  void read_time() {
    int hour = digits(1, 2);
    const bool colons = take(":");
    const int minute = digits(2, 2);
    int second = 0;
    if (colons ? take(":") : at_digit()) {
      second = digits(2, 2);
      if (take(".") || take(",")) read_fraction();
    }
    take(" ");
    if (take("AM") || take("am")) hour %= 12;
    if (take("PM") || take("pm")) hour = hour % 12 + 12;
    valid_ &= hour <= 24 && minute < 60 && second <= 60;
    stamp_.seconds += 3600 * hour + 60 * minute + second - zone_seconds();
  }

  void read_fraction() {
    for (double place = 0.1; at_digit(); place /= 10) stamp_.fraction += place * digits(1, 1);
  }

  int zone_seconds() {
    if (take("Z") || take("UTC") || take("GMT")) take(" ");
    const int sign = take("+") ? 1 : take("-") ? -1 : 0;
    if (sign == 0) return 0;
    const int hours = digits(2, 2);
    take(":");
    return sign * (3600 * hours + 60 * digits(0, 2));
  }

  std::string_view rest_;
  Timestamp stamp_;
  bool valid_ = true;
};

}  // namespace

std::optional<Timestamp> parse_timestamp(std::string_view text, DateOrder order) {
  return TimestampParser(text).parse(order);
}

}  // namespace skep::formats
