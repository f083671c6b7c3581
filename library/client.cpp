#include "client/client.hpp"

#include <fmt/core.h>

#include <skep/client.hpp>

#include "client/job_tuples.hpp"
#include "jobs/custom_front/front.hpp"
#include "wire/codec.hpp"

namespace skep {
namespace {

static_assert(static_cast<int>(JobState::cancelled) ==
              static_cast<int>(client::JobState::cancelled));

Progress progress_of(const client::JobStatus& status) {
  Progress progress{
      .state = static_cast<JobState>(status.state),
      .done = status.tasks.done,
      .total = status.tasks.total,
      .time_left = status.time_left,
      .reason = status.waiting_for ? "waiting for " + *status.waiting_for : status.reason};
  for (const auto& [name, tasks] : status.devices) progress.devices[name] = tasks;
  return progress;
}

client::Job::Observer telling(const Job::Observer& observer) {
  if (!observer) return {};
  return {
      .status = [&observer](const client::JobStatus& status) { observer(progress_of(status)); }};
}

std::string read_whole(const client::Client& client, std::span<const wire::Piece> pieces) {
  std::string data;
  client.read(pieces,
              [&](std::size_t /*index*/, const wire::Content& content) { data += content.read(); });
  return data;
}

}  // namespace

Progress Job::progress() const { return progress_of(client_->job(id_).status()); }

Progress Job::wait(const Observer& observer) const {
  return progress_of(client_->job(id_).follow(telling(observer)));
}

Value Job::answer(const Observer& observer, bool as_text) const {
  client::Part answer;
  client::Job::Observer following = telling(observer);
  following.part = [&](const client::Part& part) { answer = part; };
  const client::Job job = client_->job(id_);
  if (const std::string kind = job.order().kind; client::is_built_in(kind))
    throw BadInput(
        fmt::format("job {0} is a {1} job, whose answer `skep result {0}` gives", id_, kind));
  const client::JobStatus status = job.follow(following);
  if (status.state != client::JobState::done) {
    const std::string message = fmt::format(
        "job {} {}: {}", id_, status.state == client::JobState::failed ? "failed" : "was cancelled",
        status.reason);
    if (status.bad_input) throw BadInput(message);
    throw Error(Code::failed, message);
  }
  std::string data = read_whole(*client_, answer.pieces);
  job.note_fetched();
  if (!jobs::custom::is_raw(answer)) return wire::decode(data);
  return as_text ? Value(std::move(data)) : Value(Bytes{std::move(data)});
}

bool Job::cancel() const { return client_->job(id_).cancel(); }
bool Job::retry() const { return client_->job(id_).retry(); }
void Job::remove() const { client_->job(id_).remove(); }

Client::Client(const std::string& home, Duration timeout)
    : client_(std::make_shared<client::Client>(client::Client::connect({home, timeout}))) {}

Space Client::space(const std::string& name) const {
  if (name.starts_with(client::kOwnSpaces))
    throw BadInput("spaces whose names start with 'skep.' are Skep's own");
  return Space(std::make_shared<client::Space>(client_->space(name)));
}

Blob Client::put(std::string data) const {
  return client_->put_blob(wire::Content::of(std::move(data)));
}
Blob Client::put_file(const std::string& path) const { return client_->put_blob(path); }
std::string Client::get(const Blob& blob) const {
  return read_whole(*client_, std::array{wire::Piece::of(blob)});
}
void Client::get_file(const Blob& blob, const std::string& path) const {
  client_->get_blob(blob, path);
}

Job Client::post(const std::string& kind, Value args, const JobOptions& options) const {
  const client::Terms terms{.needs = {.on = options.on},
                            .min_tasks = options.tasks,
                            .priority = options.priority,
                            .timeout = options.timeout,
                            .deadline = options.deadline,
                            .task_timeout = options.task_timeout};
  jobs::Draft draft = jobs::custom::draft(kind, std::move(args), options.inputs, terms);
  jobs::custom::require_a_device_with(*client_, kind);
  client_->require_devices(options.on);
  client::Posting posting = client_->prepare(options.id, terms);
  const client::Order order{kind, std::move(draft.args), posting.store(std::move(draft.inputs))};
  return {client_, posting.post(order, draft.title).id()};
}

Job Client::job(const std::string& id) const { return {client_, client_->job(id).id()}; }

}  // namespace skep
