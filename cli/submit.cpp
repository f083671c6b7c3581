#include "cli/submit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include <thread>
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "cli/run_outputs.hpp"
#include "cli/signals.hpp"
#include "client/home.hpp"
#include "client/job_tuples.hpp"
#include "wire/expected.hpp"

namespace skep::cli {

namespace {

/// There is a prediction once the job is split, which takes a moment.
void warn_if_it_will_be_late(const client::Job& job) {
  using namespace std::chrono_literals;
  client::JobStatus status = job.status();
  for (auto waited = 0ms;
       waited < 2s && status.state == client::JobState::queued && !status.waiting_for;
       waited += 20ms) {
    std::this_thread::sleep_for(20ms);
    status = job.status();
  }
  warn_of_lateness(status);
}

}  // namespace

void Submitter::declare(const Command& command) {
  const Command group = command.group("Job options");
  group.flag("--detach", "Print only the job's id, once it is safe on disk; see `skep result`",
             detach_);
  group.option("--id", "NAME", "Posting the same job again under this id makes no second job",
               [this](const std::string& text) {
                 client::require_plain_name("a job's id", text);
                 id_ = text;
               });
  group.option("--tasks", "N", "Split at least N ways, where the input allows",
               [this](const std::string& text) {
                 terms_.min_tasks = wire::parse_integer(text, 1, client::kMostTasksAsked);
               });
  group.option("--priority", "N", "Higher goes first (default: 0)",
               [this](const std::string& text) {
                 terms_.priority =
                     wire::parse_integer(text, -client::kHighestPriority, client::kHighestPriority);
               });
  group.option("--deadline", "DURATION",
               "When it is due. It is scheduled to meet that, and goes on if it is late",
               [this](const std::string& text) { terms_.deadline = wire::parse_duration(text); });
  group.option("--timeout", "DURATION", "Give up and cancel the job after this long",
               [this](const std::string& text) { terms_.timeout = wire::parse_duration(text); });
  group.option("--keep", "DURATION",
               "How long the grid keeps the job and its answer once it has ended (default: 30d)",
               [this](const std::string& text) { terms_.keep = wire::parse_duration(text); });
  group.option("--on", "NAME,...", "Run only on these devices",
               [this](const std::string& text) { terms_.needs.on = wire::split(text, ','); });
  group.flag("--guests", "Let guests work on it too, and so see its data", terms_.needs.guests);
  group.flag("--local", "Use a private grid on this machine, even if there is another", local_);
  connector_.declare(group);
}

void Submitter::expect(const std::string& kind, const Destination& destination) {
  local_ = local_ || !client::Home().pairing();
  if (kind == client::kCommandKind && !local_) folder_to_remember_ = destination.output;
  if (!detach_ || !folder_to_remember_.empty()) {
    presenter_ = make_presenter(kind, destination);
  } else if ((!destination.output.empty() && kind != client::kCommandKind) ||
             !destination.plot.empty() || destination.json) {
    throw wire::BadInput("with --detach, give -o, --plot and --json to `skep result` instead");
  } else if (local_) {
    throw wire::BadInput(
        "--detach needs a grid, because a private one ends with this command; start one with `skep "
        "serve`");
  }
}

const client::Client& Submitter::client() {
  if (!client_) {
    client_ = local_ ? connector_.start_private_grid(kernels_) : connector_.connect();
    client_->require_devices(terms_.needs.on);
  }
  return *client_;
}

client::Posting& Submitter::posting() {
  if (!posting_)
    posting_.reset(new client::Posting(client().prepare(id_, terms_)));  // NOLINT: it cannot move.
  return *posting_;
}

void Submitter::announce(std::int64_t bytes) {
  bar_ = std::make_shared<ProgressBar>("sending", ProgressBar::Unit::bytes, bytes);
}

std::vector<wire::Piece> Submitter::store(std::vector<wire::Content> contents) {
  return posting().store(std::move(contents), [bar = std::weak_ptr(bar_)](std::int64_t bytes) {
    if (const auto alive = bar.lock()) alive->add(bytes);
  });
}

Exit Submitter::submit(jobs::Draft draft) {
  for (const std::string& note : draft.notes) say(note);
  std::int64_t bytes = 0;
  for (const wire::Content& input : draft.inputs) bytes += input.size;
  announce(bytes);
  const client::Order order{draft.kind, std::move(draft.args), store(std::move(draft.inputs))};
  bar_.reset();
  const client::Job job = posting().post(order, draft.title, draft.notes);
  const bool own = !posting().repeated();
  posting_.reset();
  return see_through(job, own);
}

Exit Submitter::see_through(const client::Job& job, bool own) {
  if (!folder_to_remember_.empty()) remember_output(job.status(), folder_to_remember_);
  if (detach_) {
    print_out(job.id() + "\n");
    if (terms_.deadline) warn_if_it_will_be_late(job);
    return Exit::success;
  }

  // Ctrl-C cancels only the job that this command posted. What it has so far is still shown.
  const auto reaction = react_to_signal([job, own, client = *client_, local = local_](int signal) {
    if (signal == SIGINT && own && wire::attempt([&] { return job.cancel("interrupted"); })) return;
    if (!local) say(fmt::format("job {0} goes on; `skep result {0}` gives its answer", job.id()));
    client.interrupt();
  });
  return present(*client_, job, *presenter_);
}

}  // namespace skep::cli
