#include "jobs/desk/submission.hpp"

#include <fmt/core.h>

#include <filesystem>
#include "client/drivers.hpp"
#include "client/job_tuples.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/custom_front/front.hpp"
#include "jobs/desk/inputs.hpp"
#include "jobs/factor/builder.hpp"
#include "jobs/factor/shapes.hpp"
#include "wire/expected.hpp"

namespace skep::jobs::desk {
namespace {

/// For one answer from a server, which may have gone offline unnoticed. Storing a very large input
/// counts as one.
constexpr auto kSubmissionPatience = std::chrono::minutes(20);

class Drafter {
 public:
  Drafter(const Submission& submission, Inputs& inputs, client::Posting& posting)
      : job_(submission), inputs_(inputs), posting_(posting), scratch_(inputs.new_folder()) {}

  Draft draft() {
    if (job_.kind == factor::kKind) return draft_numbers();
    if (job_.kind == kFftKind) return draft_signal();
    if (job_.kind == kMatmulKind) return draft_product();
    if (job_.kind == client::kCommandKind) return draft_commands();
    std::vector<std::string> files;
    files.reserve(job_.inputs.size());
    for (const std::string& reference : job_.inputs) files.push_back(inputs_.file(reference).path);
    return custom::draft(job_.kind, job_.args, files, job_.terms);
  }

 private:
  Draft draft_numbers() {
    FactorBuilder builder(scratch_);
    for (const std::string& number : job_.numbers) builder.add_argument(number);
    for (const std::string& reference : job_.inputs) {
      wire::File::open(inputs_.file(reference).path).read_chunks([&](std::string_view text) {
        builder.add_text(text);
      });
      builder.add_text("\n");
    }
    FactorInput input = builder.finish();
    std::string complaints;
    for (const std::string& line : input.complaints)
      complaints += (complaints.empty() ? "" : "\n") + line;
    if (input.bad_tokens > 0) throw wire::BadInput(complaints);
    if (input.numbers == 0) throw wire::BadInput("there are no numbers to factor");
    return std::move(input.draft);
  }

  Draft draft_signal() {
    if (job_.inputs.size() != 1) throw wire::BadInput("an fft takes one input");
    if (job_.fft.rate && !job_.reading.time.empty())
      throw wire::BadInput("give either --rate or --time, not both");
    const Made input = inputs_.file(job_.inputs[0]);
    formats::Array array = read(input, formats::Use::signals);
    if (!array.rate) array.rate = input.rate;
    return draft_fft(array, inputs_.tidy(input.path), job_.fft, scratch_);
  }

  Draft draft_product() {
    if (job_.inputs.size() != 2) throw wire::BadInput("a matmul takes two inputs");
    const Made a = inputs_.file(job_.inputs[0]);
    const Made b = job_.inputs[0] == job_.inputs[1] ? a : inputs_.file(job_.inputs[1]);
    const formats::Array left = read(a, formats::Use::matrix);
    return draft_matmul(left, inputs_.tidy(a.path),
                        a.path == b.path ? left : read(b, formats::Use::matrix),
                        inputs_.tidy(b.path), scratch_);
  }

  Draft draft_commands() {
    RunOptions options = job_.run;
    const std::string items = inputs_.new_folder();
    options.each = inputs_.gather(options.each, items);
    const std::string sent = inputs_.new_folder();
    const std::vector<std::string> named = inputs_.gather(options.send, sent);
    options.send.clear();
    for (const auto& entry : std::filesystem::directory_iterator(sent))
      options.send.push_back(entry.path());
    std::ranges::sort(options.send);
    if (!options.lines.empty()) options.lines = inputs_.file(options.lines).path;
    if (!options.input.empty()) options.input = inputs_.file(options.input).path;
    return RunBuilder(options, scratch_, items, {named.begin(), named.end()})
        .finish(
            [this](std::vector<wire::Content> files) { return posting_.store(std::move(files)); });
  }

  [[nodiscard]] formats::Array read(const Made& input, formats::Use use) const {
    formats::ReadOptions options = job_.reading;
    options.use = use;
    return formats::read_array(input.path, options, scratch_);
  }

  const Submission& job_;
  Inputs& inputs_;
  client::Posting& posting_;
  std::string scratch_;
};

}  // namespace

Accepted submit(const Desk& desk, const Submission& submission) {
  const client::ThreadDriver::Patience patience(kSubmissionPatience);
  if (!client::is_built_in(submission.kind))
    custom::require_a_device_with(desk.client, submission.kind);
  desk.client.require_devices(submission.terms.needs.on);
  client::Posting posting = desk.client.prepare(submission.id, submission.terms);
  Inputs inputs(desk);
  auto draft = wire::attempt([&] { return Drafter(submission, inputs, posting).draft(); });
  if (!draft) throw wire::Error(draft.error().code(), inputs.tidy(draft.error().what()));
  for (std::string& note : draft->notes) note = inputs.tidy(note);
  const client::Order order{draft->kind, draft->args, posting.store(std::move(draft->inputs))};
  return {posting.post(order, draft->title, draft->notes).id(), posting.repeated()};
}

}  // namespace skep::jobs::desk
