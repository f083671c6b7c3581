#pragma once

#include <functional>

#include "wire/content.hpp"

namespace skep::jobs {

/// The data that one call of kind code reads and writes.
class Context {
 public:
  using Reporter = std::function<void(const wire::Value&)>;

  /// Large outputs become files whose names start with `scratch`. If that is empty they stay in
  /// memory.
  Context(std::vector<wire::Content> inputs, std::string scratch, Reporter reporter = {},
          std::string workshop = {});

  [[nodiscard]] std::size_t input_count() const { return inputs_.size(); }
  /// Valid until the call ends, or until `drop_input`. Aligned for doubles.
  std::string_view input(std::size_t index);
  /// Gives back the memory that reading an input took.
  void drop_input(std::size_t index);
  /// Where an input lies, for code that copies it instead of reading it. Never write there.
  [[nodiscard]] const wire::Content& input_content(std::size_t index) const;

  /// Copies `data` out as the result's next output.
  void add_output(std::string_view data);
  /// Takes over a file named by `scratch_path` as the result's next output.
  void add_output_file(const std::string& path);
  /// A new name in this device's scratch folder.
  std::string scratch_path();
  /// A name for a folder that is this process's alone. It lasts between calls, and is removed when
  /// the process ends.
  [[nodiscard]] const std::string& workshop() const { return workshop_; }

  /// Tells clients that follow the job how a running task is getting on. It may be lost.
  void report(const wire::Value& news) const;

  /// Makes the result a failed one, which is final and is not a strike.
  void fail(std::string why) { failure_ = std::move(why); }

  [[nodiscard]] const std::string& failure() const { return failure_; }
  std::vector<wire::Content> take_outputs() { return std::move(outputs_); }

 private:
  std::vector<wire::Content> inputs_;
  std::vector<std::optional<wire::Mapped>> mapped_;
  std::vector<wire::Content> outputs_;
  std::string scratch_;
  int scratch_names_ = 0;
  Reporter reporter_;
  std::string workshop_;
  std::string failure_;
};

}  // namespace skep::jobs
