#pragma once

#include "jobs/factor/blocks.hpp"
#include "jobs/front_end.hpp"
#include "wire/file.hpp"

namespace skep::jobs {

/// What the user's tokens came to.
struct FactorInput {
  /// With no good number, this is a job that is done at once and prints nothing.
  Draft draft;
  std::int64_t numbers = 0;
  std::int64_t bad_tokens = 0;
  /// A sentence for each of the first bad tokens, then one that counts the others.
  std::vector<std::string> complaints;
};

/// Turns numbers and expressions into a factor job, in bounded memory. A bad token is noted and
/// left out. The methods throw `BadInput` only if there are too many large numbers for one job.
class FactorBuilder {
 public:
  /// A long input goes to a file in the folder `scratch`, which must exist, belong to this builder
  /// alone, and stay until the job is posted.
  explicit FactorBuilder(std::string scratch) : scratch_(std::move(scratch)) {}

  /// One argument of the command, which is one token even if it holds spaces.
  void add_argument(std::string_view argument);
  /// The next stretch of a text of tokens separated by white space. It may end within a token.
  void add_text(std::string_view chunk);
  /// Ends the input. The builder is then spent.
  FactorInput finish();

 private:
  void extend_partial(std::string_view more);
  void end_partial();
  /// `line` is where the token stands in the text, or 0 for an argument.
  void add_token(std::string_view token, std::int64_t line);
  void add_number(std::string_view decimal);
  void spill();

  std::string scratch_;
  FactorInput input_;
  factor::BlockCutter cutter_;
  std::int64_t large_digits_ = 0;
  /// The block of the last number, which is usually that of the next one too.
  factor::Block last_number_;

  /// The order's input is what `file_` holds, followed by `buffer_`.
  std::optional<wire::File> file_;
  std::string buffer_;

  /// The start of a token that the last chunk cut off.
  std::string partial_;
  std::int64_t line_ = 1;
};

}  // namespace skep::jobs
