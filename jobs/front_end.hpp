#pragma once

// A kind's front end turns the user's input into a job, and the job's answer into output.
// It runs in the client, so it links no numerical library and prints nothing itself.

#include <functional>
#include <span>

#include "client/work.hpp"

namespace skep::jobs {

/// A job that is ready to post, with its data still on this device.
struct Draft {
  std::string kind;
  /// One line for `skep jobs`.
  std::string title;
  /// The same input must give the same arguments and data, so that a repeat can be recognised.
  wire::Value args;
  /// Each becomes a blob, and one of the order's inputs.
  std::vector<wire::Content> inputs;
  /// Things that the user should know, such as a column that was left out.
  std::vector<std::string> notes;
};

/// Brings the data of an answer to this device.
class PieceReader {
 public:
  /// The content is there only until the visitor returns.
  using Visitor = std::function<void(std::size_t index, const wire::Content& content)>;

  virtual ~PieceReader() = default;
  /// Visits the pieces in order, fetching a few ahead.
  virtual void read(std::span<const wire::Piece> pieces, const Visitor& visit) = 0;
};

/// Takes text for standard output, in runs of any length.
using TextSink = std::function<void(std::string_view)>;

}  // namespace skep::jobs
