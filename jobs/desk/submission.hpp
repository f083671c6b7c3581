#pragma once

// A job whose inputs are already on the grid, so that a server can read them and post it.

#include "client/client.hpp"
#include "formats/read.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/desk/share.hpp"
#include "jobs/run/draft.hpp"

namespace skep::jobs::desk {

/// Wherever a command would take a path, this has a reference; see inputs.hpp.
struct Submission {
  std::string kind;
  /// Empty makes one up.
  std::string id;
  client::Terms terms;
  /// One for fft, two for matmul, and any number of lists for factor.
  std::vector<std::string> inputs;
  /// For factor, before those lists. Each is one number or expression.
  std::vector<std::string> numbers;
  formats::ReadOptions reading;
  FftOptions fft;
  RunOptions run;
  /// Of a kind that a user has written, which takes any number of inputs.
  wire::Value args;
  SKEP_FIELDS(kind, id, terms, inputs, numbers, reading, fft, run, args)
};

/// What a server has to work with.
struct Desk {
  client::Client client;
  Share share;
  /// A folder in which to make others.
  std::string scratch;
};

struct Accepted {
  std::string id;
  /// The same job was already there under that id.
  bool repeated = false;
  SKEP_FIELDS(id, repeated)
};

/// Returns once the job is safe on disk. Throws `wire::BadInput` as the kind's command would.
Accepted submit(const Desk& desk, const Submission& submission);

}  // namespace skep::jobs::desk
