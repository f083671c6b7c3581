#include <fmt/core.h>

#include <filesystem>

#include "client/drivers.hpp"
#include "client/job_status.hpp"
#include "jobs/desk/preview.hpp"
#include "jobs/desk/run_files.hpp"
#include "web/download.hpp"
#include "web/job_form.hpp"
#include "web/receipt.hpp"
#include "web/routes.hpp"
#include "wire/codec.hpp"
#include "wire/keys.hpp"

namespace skep::web {
namespace {

using jobs::desk::JobFiles;

constexpr std::size_t kKeyDigitsInId = 15;
constexpr std::int64_t kJobsByDefault = 50;
constexpr std::int64_t kMostJobsAtOnce = 1000;
constexpr std::int64_t kLogTailByDefault = 64 << 10;
constexpr std::int64_t kLongestLogTail = 1 << 20;

void require_commands(const Call& call, const std::string& kind) {
  if (kind != client::kCommandKind || call.caller.commands) return;
  throw Refusal(403, "no_commands",
                "this credential may not run commands; get one that may with `skep invite "
                "--commands`, and --phone or --token");
}

void reply_with_job(const Call& call, const std::string& id, Head head = {}) {
  const std::optional<client::JobStatus> away = jobs::desk::away_job(call.client(), id);
  std::optional<JobFiles> job;
  if (!away) job.emplace(call.client(), id);
  wire::Map form = json_form(job ? job->status() : *away).as<wire::Map>();
  form.emplace_back("files", job ? wire::to_value(job->list()) : wire::List());
  form.emplace_back("notes", job ? wire::to_value(job->job().notes()) : wire::List());
  call.reply(std::move(form), std::move(head));
}

}  // namespace

void get_jobs(Call& call) {
  Board::Filter filter{
      .text = call.exchange.query("q").value_or(""),
      .offset = static_cast<std::size_t>(call.integer("offset", INT32_MAX, 0)),
      .limit = static_cast<std::size_t>(call.integer("limit", kMostJobsAtOnce, kJobsByDefault))};
  if (const auto state = call.exchange.query("state"))
    filter.state = wire::from_value<client::JobState>(*state);
  const Board::Listing listing = call.services.board.list(filter);
  wire::List jobs;
  for (const client::JobStatus& job : listing.jobs) jobs.push_back(json_form(job));
  call.reply(wire::Map{{"jobs", std::move(jobs)}, {"total", wire::to_value(listing.total)}});
}

void post_job(Call& call) {
  jobs::desk::Submission submission = read_submission(call.form());
  if (const std::optional<wire::Hash> key = idempotency_key(call); key && submission.id.empty())
    submission.id = "k" + wire::to_hex(*key).substr(0, kKeyDigitsInId);
  require_commands(call, submission.kind);
  call.outlasts_caller = true;
  auto turn = call.take_turn();
  const jobs::desk::Accepted accepted = submit(call.services.desk, submission);
  turn.reset();
  reply_with_job(call, accepted.id,
                 {accepted.repeated ? 200 : 201, {{"Location", "/api/v1/jobs/" + accepted.id}}});
}

void get_job(Call& call) {
  struct TimeIsUp {};
  const auto end =
      Clock::now() + std::chrono::seconds(call.integer("wait", Call::kLongestWait.count(), 0));
  try {
    if (Clock::now() < end) {
      jobs::desk::existing_job(call.client(), call.names[0])
          .follow({.status = [&](const client::JobStatus& /*status*/) {
            call.require_caller();
            if (Clock::now() >= end) throw TimeIsUp();
          }});
    }
  } catch (const TimeIsUp&) {
  } catch (const wire::Error& error) {
    // It has been removed meanwhile, or its server is away. The reply says which.
    if (error.code() != wire::Code::failed && error.code() != wire::Code::conflict) throw;
  }
  reply_with_job(call, call.names[0]);
}

void delete_job(Call& call) {
  jobs::desk::existing_job(call.client(), call.names[0]).remove();
  call.services.board.forget(call.names[0]);
  call.reply_empty();
}

void post_cancel(Call& call) {
  const client::Job job = jobs::desk::existing_job(call.client(), call.names[0]);
  if (!job.cancel("cancelled by " + call.caller.name) &&
      job.status().state != client::JobState::cancelled)
    throw Refusal(409, "conflict", fmt::format("job {} has already ended", job.id()));
  reply_with_job(call, job.id());
}

void post_retry(Call& call) {
  const client::Job job = jobs::desk::existing_job(call.client(), call.names[0]);
  require_commands(call, job.status().kind);
  if (!job.retry()) throw Refusal(409, "conflict", "only a failed or cancelled job can be retried");
  reply_with_job(call, job.id());
}

void get_preview(Call& call) {
  JobFiles job(call.client(), call.names[0]);
  auto turn = call.take_turn();
  const wire::Value preview = jobs::desk::preview(job, call.services.desk.scratch);
  turn.reset();
  call.reply(wire::Map{{"kind", job.order().kind}, {"preview", preview}});
}

void get_logs(Call& call) {
  const auto most =
      static_cast<std::size_t>(call.integer("tail", kLongestLogTail, kLogTailByDefault));
  JobFiles job(call.client(), call.names[0]);
  std::string text;
  std::size_t size = 0;
  if (job.order().kind == client::kCommandKind) {
    const auto turn = call.take_turn();
    print_logs(job, [&](std::string_view more) {
      size += more.size();
      text += more.substr(more.size() - std::min(more.size(), most));
      if (text.size() > 2 * most) text.erase(0, text.size() - most);
    });
  }
  text.erase(0, text.size() - std::min(text.size(), most));
  call.reply(wire::Map{{"text", wire::to_utf8(text)}, {"complete", size <= most}});
}

void get_job_file(Call& call) {
  JobFiles job(call.client(), call.names[0]);
  const wire::TempFolder folder(call.services.desk.scratch);
  auto turn = call.take_turn();
  // Over HTTP, a command's answer is its archive and not a folder.
  const bool whole = job.order().kind == client::kCommandKind &&
                     (call.names[1].empty() || call.names[1] == "answer");
  const std::filesystem::path path =
      job.make(whole ? "answer.zip" : call.names[1], folder.path()).path;
  if (is_directory(path)) throw wire::BadInput("that is a folder; name one file in it");
  const auto content = wire::Content::of_file(path, 0, wire::File::open(path).size());
  // Logs grow, and an archive has the time of its making in it.
  const client::JobStatus& status = job.status();
  const bool steady = is_final(status.state) && path.extension() != ".zip";
  const std::string version = wire::to_hex(wire::sha256(wire::encode(wire::List{
      wire::to_value(job.order()), status.round, wire::to_value(status.took), content.size})));
  turn.reset();
  send_download(call, content, path.filename(), steady ? version : "");
  // An input, a picture, or one of a command's files is not the answer.
  const bool is_answer =
      call.names[1].empty() || std::filesystem::path(call.names[1]).replace_extension() == "answer";
  if (is_answer && call.exchange.method() == "GET" && call.exchange.status() == 200)
    job.job().note_fetched();
}

}  // namespace skep::web
