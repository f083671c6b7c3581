#pragma once

#include <functional>

#include "wire/content.hpp"

namespace skep::jobs {

/// How a running call talks to its device. Each may be null.
struct Line {
  std::function<void(const wire::Value& news, std::vector<wire::Bytes> logs)> report;
  /// Nothing says that there is no newer state.
  std::function<void(std::optional<wire::Content> state)> save;
  std::function<bool()> save_wanted;
};

/// The data that one call of kind code reads and writes.
class Context {
 public:
  struct Extras {
    std::string workshop;
    std::optional<wire::Content> checkpoint;
    Line line;
    std::int64_t slots;
  };

  /// Large outputs become files whose names start with `scratch`. If that is empty they stay in
  /// memory.
  Context(std::vector<wire::Content> inputs, std::string scratch, Extras extras = {.slots = 1});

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
  [[nodiscard]] const std::string& workshop() const { return extras_.workshop; }

  /// How many cores this call may use.
  [[nodiscard]] std::int64_t slots() const { return extras_.slots; }

  /// What an earlier attempt at this task saved last, on any device.
  [[nodiscard]] const std::optional<wire::Content>& checkpoint() const {
    return extras_.checkpoint;
  }
  /// True every few seconds, and when the device is about to stop. A long task asks this often, and
  /// answers with one of the next three.
  [[nodiscard]] bool checkpoint_due() const;
  void save_checkpoint(std::string_view state);
  /// Takes over a file named by `scratch_path`.
  void save_checkpoint_file(const std::string& path) const;
  void skip_checkpoint() const;

  /// Tells clients that follow the job how a running task is getting on. It may be lost.
  /// `logs` are as in `Said`.
  void report(const wire::Value& news, std::vector<wire::Bytes> logs = {}) const;

  /// In `execute`: makes the result a failed one, which is final and is not a strike.
  void fail(std::string why) { failure_ = std::move(why); }
  /// In `check`: some of the result could not be judged. A guest's is then computed again.
  void doubt() { doubted_ = true; }

  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] bool doubted() const { return doubted_; }
  /// `input` has been called, and what that gives can change under its reader.
  [[nodiscard]] bool has_mapped() const { return has_mapped_; }
  std::vector<wire::Content> take_outputs() { return std::move(outputs_); }

 private:
  wire::Content keep(std::string_view data);

  std::vector<wire::Content> inputs_;
  std::vector<std::optional<wire::Mapped>> mapped_;
  std::vector<wire::Content> outputs_;
  std::string scratch_;
  int scratch_names_ = 0;
  Extras extras_;
  std::string failure_;
  bool doubted_ = false;
  bool has_mapped_ = false;
};

}  // namespace skep::jobs
