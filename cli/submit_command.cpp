// submit.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/presenters.hpp"
#include "cli/submit.hpp"
#include "jobs/custom_front/front.hpp"
#include "wire/json.hpp"

namespace skep::cli {
namespace {

class CustomPresenter final : public Presenter {
 public:
  explicit CustomPresenter(const Destination& destination) {
    if (!destination.output.empty()) output_.emplace(destination.output);
  }

  void begin(const client::Job& /*job*/, jobs::PieceReader& reader) override { reader_ = &reader; }
  void part(const client::Part& part) override {
    jobs::custom::print_answer(part, *reader_, [this](std::string_view data) {
      output_ ? output_->file().write(data) : print_out(data);
    });
  }
  bool finish(const client::JobStatus& status) override {
    if (output_ && status.state == client::JobState::done) output_->publish();
    return true;
  }

 private:
  std::optional<wire::PendingFile> output_;
  jobs::PieceReader* reader_ = nullptr;
};

wire::Value arguments_in(const Command::Words& words) {
  wire::Map args;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw wire::BadInput(
          fmt::format("'{}' is not NAME=VALUE; a file goes after --input", wire::printable(word)));
    const std::string text = word.substr(equals + 1);
    args.emplace_back(word.substr(0, equals), wire::parse_json(text).value_or(text));
  }
  return args;
}

struct SubmitCommand {
  std::string kind;
  Command::Words words;
  Command::Words inputs;
  Destination destination;
  Submitter submitter;

  void declare(const Command& command) {
    command.argument("KIND", "A kind that some device has through --kernel", kind);
    command.arguments("NAME=VALUE",
                      "The job's arguments. A value is JSON if it parses as JSON, else a string",
                      words);
    command.repeated("--input", "FILE", "A file that every task can read; may be repeated",
                     [this](const std::string& file) { inputs.push_back(file); });
    command.option("-o,--output", "OUT", "Write the answer there instead of to stdout",
                   destination.output);
    command.repeated("--kernel", "PROGRAM", "Run the job on this machine alone, with this program",
                     [this](const std::string& program) { submitter.use_kernel(program); });
    command.option(
        "--task-timeout", "DURATION",
        "A task has hung if it neither ends nor saves a checkpoint for this long (default: 1h)",
        [this](const std::string& text) {
          submitter.terms().task_timeout = wire::parse_duration(text);
        });
    submitter.declare(command);
  }

  Exit run() {
    const bool by_reference = Submitter::is_on_grid(inputs);
    jobs::Draft draft = jobs::custom::draft(
        kind, arguments_in(words), by_reference ? Command::Words() : inputs, submitter.terms());
    submitter.expect(kind, destination);
    jobs::custom::require_a_device_with(submitter.client(), kind);
    if (!by_reference) return submitter.submit(std::move(draft));
    for (std::string& input : inputs) input = submitter.upload(input);
    return submitter.submit(
        jobs::desk::Submission{.kind = kind, .inputs = inputs, .args = draft.args});
  }
};

}  // namespace

std::unique_ptr<Presenter> make_custom_presenter(const Destination& destination) {
  return std::make_unique<CustomPresenter>(destination);
}

void add_submit_command(const Command& program) {
  add_command<SubmitCommand>(program, "submit", "Post a job of a kind that you have written",
                             "skep submit mandelbrot width=1920 height=1080 -o set.ppm\n"
                             "skep submit sort --input numbers.txt --kernel ./sort");
}

}  // namespace skep::cli
