#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/sink.hpp"

namespace skep::formats {

/// Builds a dense run of doubles from values that come in any order, in bounded memory.
class Scatter {
 public:
  /// It starts as `count` zeros.
  Scatter(const std::string& scratch_folder, std::int64_t count);

  void add(std::int64_t index, double value);
  [[nodiscard]] wire::Content finish();

  /// Whether a value other than zero was added to another. Known after `finish`.
  [[nodiscard]] bool summed() const { return summed_; }

 private:
  struct Entry {
    std::int64_t index;
    double value;
  };

  void flush();

  Sink sink_;
  std::vector<Entry> pending_;
  bool summed_ = false;
};

}  // namespace skep::formats
