#include "formats/time_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/number.hpp"

namespace skep::formats {
namespace {

/// How far steps may differ, as a share of their mean. It allows for times rounded to a few digits,
/// such as microseconds at 44.1 kHz, and is far from allowing a missing row.
constexpr double kStepTolerance = 0.05;
constexpr double kSecondsInDay = 86400;
constexpr double kSecondsInMonth = kSecondsInDay * 365.2425 / 12;

double seconds_between(const Timestamp& from, const Timestamp& to) {
  return static_cast<double>(to.seconds - from.seconds) + (to.fraction - from.fraction);
}

std::string step_text(double seconds, bool is_date) {
  if (!is_date) return fmt::format("{:.6g}", seconds);
  if (std::abs(seconds) < kSecondsInDay) return fmt::format("{:.6g} s", seconds);
  return fmt::format("{:.6g} day{}", seconds / kSecondsInDay, seconds == kSecondsInDay ? "" : "s");
}

std::optional<Timestamp> as_timestamp(std::string_view cell, Decimal decimal) {
  const std::optional<Number> number = parse_number(cell, decimal);
  if (!number || number->is_complex || !std::isfinite(number->real)) return std::nullopt;
  return Timestamp{.fraction = number->real};
}

}  // namespace

void TimeAxis::Reading::add(const Timestamp& time, std::int64_t place) {
  if (count == 0) {
    first = time;
  } else {
    const Step step{seconds_between(last, time), place};
    if (count == 1 || step.seconds < shortest.seconds) shortest = step;
    if (count == 1 || step.seconds > longest.seconds) longest = step;
    const int months = time.months - last.months;
    const bool same_day = time.day == last.day || std::min(time.day, last.day) >= 28;
    monthly &= months > 0 && same_day && months * count == time.months - first.months;
  }
  last = time;
  ++count;
}

double TimeAxis::Reading::mean_step() const {
  const double span =
      monthly ? (last.months - first.months) * kSecondsInMonth : seconds_between(first, last);
  return span / static_cast<double>(count - 1);
}

bool TimeAxis::Reading::is_even() const {
  return monthly || (shortest.seconds > 0 && std::isnormal(1 / mean_step()) &&
                     longest.seconds - shortest.seconds <= kStepTolerance * mean_step());
}

TimeAxis::TimeAxis(const Source& source, std::string column, std::string_view place)
    : source_(source),
      column_(std::move(column)),
      place_(place),
      readings_{{DateOrder::year_first}, {DateOrder::day_first}, {DateOrder::month_first}, {}} {}

void TimeAxis::add(std::string_view cell, Decimal decimal, std::int64_t place) {
  for (auto reading = readings_.begin(); reading != readings_.end();) {
    const std::optional<Timestamp> time =
        reading->order ? parse_timestamp(cell, *reading->order) : as_timestamp(cell, decimal);
    if (time) reading->add(*time, place);
    reading = time ? reading + 1 : readings_.erase(reading);
  }
  if (!readings_.empty()) return;
  refuse(place, fmt::format("{} in {} is not a time; write every time as a number or like "
                            "2024-03-01 12:30:00, or give --rate in place of --time",
                            excerpt(cell), column_));
}

void TimeAxis::add(double time, std::int64_t place) {
  if (!std::isfinite(time)) refuse(place, fmt::format("{} in {} is not a time", time, column_));
  readings_.erase(readings_.begin(), readings_.end() - 1);
  readings_.back().add({.fraction = time}, place);
}

void TimeAxis::finish(Array& array) const {
  if (readings_.front().count < 2) source_.refuse("--time needs at least two rows");
  const Reading& reading = even_reading();
  const bool is_date = reading.order.has_value();
  const double step = reading.mean_step();
  array.rate = 1 / step;

  if (reading.monthly) {
    array.notes.push_back(source_.note(fmt::format(
        "{} steps by calendar months, taken as {} a step", column_, step_text(step, true))));
  } else if (reading.longest.seconds - reading.shortest.seconds > step * 1e-3) {
    array.notes.push_back(source_.note(
        fmt::format("the steps in {} vary from {} to {}; the rate comes from their mean", column_,
                    step_text(reading.shortest.seconds, is_date),
                    step_text(reading.longest.seconds, is_date))));
  }
  if (is_date) return;
  array.notes.push_back(source_.note(
      fmt::format("{} steps by {}, taken as seconds; in any other unit, read Hz as cycles per unit",
                  column_, step_text(step, false))));
}

const TimeAxis::Reading& TimeAxis::even_reading() const {
  const Reading& first = readings_.front();
  if (first.order != DateOrder::day_first || readings_.size() == 1) {
    if (!first.is_even()) refuse_uneven(first);
    return first;
  }
  const Reading& second = readings_[1];
  if (!first.is_even() && !second.is_even()) {
    const auto spread = [](const Reading& r) { return r.longest.seconds - r.shortest.seconds; };
    refuse_uneven(spread(first) <= spread(second) ? first : second);
  }
  if (first.is_even() && second.is_even() && first.mean_step() != second.mean_step()) {
    source_.refuse(
        fmt::format("the dates in {} may have the day or the month first; write them "
                    "like 2024-03-01, or give --rate in place of --time",
                    column_));
  }
  return first.is_even() ? first : second;
}

void TimeAxis::refuse(std::int64_t place, std::string_view cause) const {
  throw wire::BadInput(fmt::format("{}, {} {}: {}", source_.name, place_, place, cause));
}

void TimeAxis::refuse_uneven(const Reading& reading) const {
  const bool is_date = reading.order.has_value();
  const bool rises = reading.shortest.seconds > 0;
  const double mean = reading.mean_step();
  const bool long_is_odd =
      rises && reading.longest.seconds - mean >= mean - reading.shortest.seconds;
  const Step& odd = long_is_odd ? reading.longest : reading.shortest;
  const Step& other = long_is_odd ? reading.shortest : reading.longest;
  const std::string cause =
      rises ? fmt::format("it steps by {} here and by {} at {} {}", step_text(odd.seconds, is_date),
                          step_text(other.seconds, is_date), place_, other.place)
            : fmt::format("it {} here", odd.seconds == 0 ? "repeats" : "goes backwards");
  refuse(odd.place,
         fmt::format("the spacing of {} is uneven: {}; resample the data, or give --rate "
                     "in place of --time to take the rows as evenly spaced",
                     column_, cause));
}

}  // namespace skep::formats
