#pragma once

#include <functional>

#include "jobs/context.hpp"
#include "jobs/run/shapes.hpp"
#include "wire/file.hpp"
#include "wire/process.hpp"

namespace skep::worker {

/// One of a command's output streams: in memory while it is small, and in a file after that.
class Capture {
 public:
  explicit Capture(jobs::Context& context) : context_(context) {}

  void add(std::string_view data);
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Forgets all but the last `bytes`, or as many of them as it has at hand.
  void keep_only(std::size_t bytes);
  [[nodiscard]] jobs::run::Tail tail() const { return {size_, {recent_}}; }
  /// From now on all of it is in a file, however small it is. Gives the path.
  wire::Bytes spill();
  /// Makes it the context's next output.
  void hand_over();

 private:
  jobs::Context& context_;
  /// All of it, until there is a file. Then the last of it.
  std::string recent_;
  std::optional<wire::File> file_;
  std::int64_t size_ = 0;
};

/// `launch` has only the command's standard input among its descriptors.
/// Runs a command to its end, and then ends whatever it left running. `tick` is called ten times
/// a second meanwhile. Returns its wait status, or nothing if it ran out of time, or wrote more
/// than `most_output`. Throws `std::system_error` if it cannot start.
std::optional<int> run_child(wire::Launch launch, std::optional<wire::Duration> timeout,
                             std::int64_t most_output, Capture& out, Capture& err,
                             const std::function<void()>& tick);

}  // namespace skep::worker
