#pragma once

#include <map>

#include "jobs/factor/shapes.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs {

/// Prints the answer of a factor job in input order, each line as soon as it and all before it are
/// finished.
///
/// It holds the text of one batch at most. Parts that come before their turn are kept as they are,
/// with their pieces unread.
class FactorPrinter {
 public:
  /// `reader` must outlive the printer.
  FactorPrinter(PieceReader& reader, TextSink sink) : reader_(reader), sink_(std::move(sink)) {}

  /// Takes the answer's next part. After the last part of a job that is done, all is printed.
  /// Throws `BadInput` if the part is not a factor job's.
  void add(const client::Part& part);

  /// For a job that ended early: prints the remaining lines as far as they are known, with each
  /// unfinished composite in brackets. Given the order, whose input must still be readable, it
  /// also prints the numbers that no batch reached, as `N: [N]`.
  void finish(const client::Order* order = nullptr);

 private:
  struct Waiting {
    std::int64_t end = 0;
    wire::Piece text;
  };

  /// Prints all that is in order, and stops at an unfinished line unless `giving_up_`.
  void advance();
  /// Prints from the start of `text`, and returns how much it got through.
  std::size_t print_lines(std::string_view text);
  bool print_unfinished(std::string_view text);
  void print_untouched(const wire::Piece& numbers);

  PieceReader& reader_;
  TextSink sink_;
  bool giving_up_ = false;

  /// By where they begin in the input.
  std::map<std::int64_t, Waiting> batches_;
  /// By line, each in the order of arrival.
  std::multimap<std::int64_t, factor::Split> splits_;

  /// Where the batch being printed ends in the input.
  std::int64_t position_ = 0;
  /// The rest of that batch, if an unfinished line holds it up, and how much is printed since.
  std::string held_;
  std::size_t held_printed_ = 0;
  /// The next unfinished line, as `Split` names it.
  std::int64_t line_ = 0;
};

}  // namespace skep::jobs
