#pragma once

// The front end of the "run" kind. collector.hpp and logs.hpp read its answer.

#include "jobs/front_end.hpp"
#include "jobs/run/bundle.hpp"
#include "jobs/run/gather.hpp"
#include "jobs/run/shapes.hpp"

namespace skep::jobs {

/// The user's choices, each named for its option.
struct RunOptions {
  std::vector<std::string> command;
  bool shell = false;
  /// At most one of these four.
  std::vector<std::string> each;
  std::string lines;
  std::string range;
  std::vector<std::string> params;

  std::vector<std::string> send;
  std::vector<std::string> collect;
  std::optional<wire::Duration> task_timeout;
  bool header_once = false;
  std::optional<std::int64_t> task_output;
  bool hidden = false;
  /// Where the poster will put the job's files. It stays on that device.
  std::string output;
  bool null = false;
  /// A file for the standard input of a job with no items. `-` is this process's own.
  std::string input;
  SKEP_FIELDS(command, shell, each, lines, range, params, send, collect, task_timeout, header_once,
              task_output, hidden, null, input)

  [[nodiscard]] int item_sources() const {
    return int{!each.empty()} + int{!lines.empty()} + int{!range.empty()} + int{!params.empty()};
  }
};

/// A number, or "all", which is 0. Throws `wire::BadInput`.
std::int64_t parse_task_slots(const std::string& text);
/// An architecture as `uname -m` names it, given that name or Debian's or Apple's.
std::string uname_of(const std::string& arch);

/// The most items in one job.
inline constexpr std::int64_t kMostItems = 100'000'000;

/// Makes a job in two steps, because the list of items names their blobs.
class RunBuilder {
 public:
  using Uploader = std::function<std::vector<wire::Piece>(std::vector<wire::Content>)>;

  /// Finds and checks all the input, or throws `wire::BadInput`. The folder `scratch` must stay
  /// until the job is posted. If all items lie in the folder `base`, they are named from there.
  /// Walks take the `named` paths even if they are hidden.
  RunBuilder(const RunOptions& options, const std::string& scratch, const std::string& base = {},
             std::set<std::string> named = {});

  /// For a grid that reads inputs where they lie. What tasks make of sent files may come back, and
  /// take their place, while other tasks still need them.
  void copy_sent_files();

  /// What `finish` will upload.
  [[nodiscard]] std::int64_t item_bytes() const;
  Draft finish(const Uploader& upload);

 private:
  void read_range(const std::string& range);
  void read_parameters(const std::vector<std::string>& params);
  void read_lines(const std::string& path, bool null);
  void read_input(const std::string& path);
  void check_placeholders();

  std::string scratch_;
  run::Args args_;
  Draft draft_;
  std::vector<run::LocalFile> items_;
  std::vector<run::LocalFile> sent_;
};

}  // namespace skep::jobs
