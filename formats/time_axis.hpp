#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/read.hpp"
#include "formats/source.hpp"
#include "formats/timestamp.hpp"

namespace skep::formats {

/// Derives a sampling rate from the cells of a time column, in constant memory.
///
/// `19580329` is a number or a date, and `01/02/2024` is either of two dates. Every reading is
/// followed for as long as the cells allow it, and the column as a whole decides.
class TimeAxis {
 public:
  /// `column` and `place` ("line" or "row") are for messages. `source` must outlive this.
  TimeAxis(const Source& source, std::string column, std::string_view place);

  /// Both throw `BadInput` for what is not a time.
  void add(std::string_view cell, Decimal decimal, std::int64_t place);
  void add(double time, std::int64_t place);

  /// Sets the rate of `array`, and notes what was assumed. Throws `BadInput` unless the times rise
  /// in even steps.
  void finish(Array& array) const;

 private:
  struct Step {
    double seconds = 0;
    std::int64_t place = 0;
  };

  struct Reading {
    /// Nothing for plain numbers, which are held as a timestamp's fraction.
    std::optional<DateOrder> order;
    std::int64_t count = 0;
    Timestamp first;
    Timestamp last;
    Step shortest;
    Step longest;
    /// Every step so far is the same whole number of calendar months.
    bool monthly = true;

    void add(const Timestamp& time, std::int64_t place);
    [[nodiscard]] double mean_step() const;
    [[nodiscard]] bool is_even() const;
  };

  [[noreturn]] void refuse(std::int64_t place, std::string_view cause) const;
  [[noreturn]] void refuse_uneven(const Reading& reading) const;
  [[nodiscard]] const Reading& even_reading() const;

  const Source& source_;
  std::string column_;
  std::string_view place_;
  /// Those still possible. Dates come before numbers.
  std::vector<Reading> readings_;
};

}  // namespace skep::formats
