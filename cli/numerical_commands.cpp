// factor, fft and matmul.

#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/submit.hpp"
#include "formats/read.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/factor/builder.hpp"

namespace skep::cli {
namespace {

template <class Choice>
Command::Setter choose(std::optional<Choice>& choice) {
  return [&choice](const std::string& text) {
    std::string all;
    for (const std::string_view name : names(Choice{})) {
      if (name == text) choice = wire::from_value<Choice>(text);
      all += fmt::format("{}{}", all.empty() ? "" : ", ", name);
    }
    if (!choice) throw wire::BadInput(fmt::format("'{}' is not one of {}", text, all));
  };
}

void declare_table_options(const Command& command, formats::ReadOptions& options) {
  const Command group = command.group("Options that settle an ambiguous table");
  group.option("--fill", "HOW", "What replaces missing values: zero, nan, previous or linear",
               choose(options.fill));
  group.option("--decimal", "MARK",
               "The decimal mark, point or comma; the other may group thousands",
               choose(options.decimal));
  group.option("--delimiter", "NAME",
               "Between columns: comma, semicolon, tab, space, none or a character",
               options.delimiter);
  group.option("--header", "yes|no", "Whether the first row names the columns",
               [&options](const std::string& text) {
                 if (text != "yes" && text != "no") throw wire::BadInput("it is yes or no");
                 options.header = text == "yes";
               });
  group.option("--skip-rows", "N", "Pass over the first N lines",
               [&options](const std::string& text) {
                 options.skip_rows = wire::parse_integer(text, 0, 1'000'000'000);
               });
}

struct FactorCommand {
  Command::Words numbers;
  Submitter submitter;

  void declare(const Command& command) {
    command.arguments("N", "Numbers, or expressions with + - * / ^ ! ( ). Without any, reads stdin",
                      numbers);
    submitter.declare(command);
  }

  Exit run() {
    submitter.expect("factor", {});
    if (Submitter::is_on_grid(numbers)) {
      jobs::desk::Submission job{.kind = "factor"};
      for (const std::string& word : numbers)
        Submitter::is_on_grid({word}) ? job.inputs.push_back(submitter.upload(word))
                                      : job.numbers.push_back(word);
      return submitter.submit(std::move(job));
    }
    jobs::FactorBuilder builder(scratch_folder());
    for (const std::string& number : numbers) builder.add_argument(number);
    if (numbers.empty()) {
      if (isatty(STDIN_FILENO) != 0) say("type the numbers, then Ctrl-D");
      wire::File(dup(STDIN_FILENO), "the standard input").read_chunks([&](std::string_view chunk) {
        builder.add_text(chunk);
      });
    }
    jobs::FactorInput input = builder.finish();
    for (const std::string& complaint : input.complaints) say(complaint);
    if (input.bad_tokens > 0 && input.numbers == 0) return Exit::bad_input;
    const Exit exit = submitter.submit(std::move(input.draft));
    return input.bad_tokens > 0 ? Exit::bad_input : exit;
  }
};

struct FftCommand {
  std::string input;
  Destination destination;
  formats::ReadOptions reading{.use = formats::Use::signals};
  jobs::FftOptions options;
  Submitter submitter;

  void declare(const Command& command) {
    command.argument("IN", "A recording, a table, a .npy or a Matrix Market file; - is stdin",
                     input);
    command.option("-o,--output", "OUT",
                   "Write the transform, as .npy, .csv or .mtx, instead of its peaks",
                   destination.output);
    command.flag("--inverse", "Compute the inverse transform", options.inverse);
    command.option("--column", "NAME|NUMBER", "Use only this column or channel, numbered from 1",
                   reading.column);
    command.option("--axis", "0|1", "Transform each column (0, the default) or each row (1)",
                   [this](const std::string& text) {
                     options.axis = static_cast<int>(wire::parse_integer(text, 0, 1));
                   });
    command.option("--rate", "HZ", "Samples a second",
                   [this](const std::string& text) { options.rate = wire::parse_positive(text); });
    command.option("--time", "COLUMN",
                   "Take the rate from this column of evenly spaced numbers or dates",
                   reading.time);
    command.option("--plot", "FILE.svg", "Draw the spectrum", destination.plot);
    command.flag("--json", "Print the peaks as JSON", destination.json);
    declare_table_options(command, reading);
    submitter.declare(command);
  }

  Exit run() {
    if (options.rate && !reading.time.empty())
      throw wire::BadInput("give either --rate or --time, not both");
    submitter.expect("fft", destination);
    if (Submitter::is_on_grid({input})) {
      return submitter.submit(jobs::desk::Submission{
          .kind = "fft", .inputs = {submitter.upload(input)}, .reading = reading, .fft = options});
    }
    const formats::Array array = formats::read_array(input, reading, scratch_folder());
    return submitter.submit(jobs::draft_fft(array, input, options, scratch_folder()));
  }
};

struct MatmulCommand {
  std::string a;
  std::string b;
  Destination destination;
  formats::ReadOptions reading{.use = formats::Use::matrix};
  Submitter submitter;

  void declare(const Command& command) {
    command.argument("A", "The left matrix: a .npy or a Matrix Market file, or a table", a);
    command.argument("B", "The right matrix", b);
    command.option("-o,--output", "OUT",
                   "Write the product as .npy, .csv or .mtx (default: CSV on stdout)",
                   destination.output);
    declare_table_options(command, reading);
    submitter.declare(command);
  }

  Exit run() {
    submitter.expect("matmul", destination);
    if (Submitter::is_on_grid({a, b})) {
      return submitter.submit(
          jobs::desk::Submission{.kind = "matmul",
                                 .inputs = {submitter.upload(a), submitter.upload(b)},
                                 .reading = reading});
    }
    const formats::Array left = formats::read_array(a, reading, scratch_folder());
    const formats::Array right = a == b ? left : formats::read_array(b, reading, scratch_folder());
    return submitter.submit(jobs::draft_matmul(left, a, right, b, scratch_folder()));
  }
};

}  // namespace

void add_numerical_commands(const Command& program) {
  add_command<FactorCommand>(program, "factor", "Print the prime factors of numbers",
                             "skep factor 561 2^128+1\nseq 1000000 | skep factor");
  add_command<FftCommand>(program, "fft",
                          "Find a signal's strongest frequencies, or write its whole transform",
                          "skep fft song.wav --plot spectrum.svg\n"
                          "skep fft weather.csv --column temperature --time date\n"
                          "skep fft signal.npy -o spectrum.npy\n"
                          "skep fft share:recordings/owl.wav");
  add_command<MatmulCommand>(program, "matmul", "Multiply two matrices",
                             "skep matmul a.npy b.npy -o c.npy\n"
                             "skep matmul job:k3v9qa share:b.npy -o d.npy");
}

}  // namespace skep::cli
