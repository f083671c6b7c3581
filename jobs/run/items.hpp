#pragma once

#include <functional>

#include "jobs/run/shapes.hpp"

namespace skep::jobs::run {

struct Item {
  /// What `{}` stands for.
  std::string text;
  /// The value of each of the order's parameters.
  std::vector<std::string> values;
  std::optional<ItemFile> file;
  std::string label;
  /// From 1.
  std::int64_t number = 0;
};

/// Gives a range of one of the order's inputs.
using InputReader =
    std::function<std::string(std::size_t input, std::int64_t offset, std::int64_t size)>;

/// It reads only that item's own record, so a job of any size costs the same for each task.
Item item_at(const Args& args, std::int64_t index, const InputReader& read);

/// The form of one entry of the first list input.
std::string encode_offset(std::int64_t offset);

}  // namespace skep::jobs::run
