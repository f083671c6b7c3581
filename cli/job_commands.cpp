// jobs, status, wait, result, cancel, retry and rm.

#include <fmt/core.h>

#include "cli/answer.hpp"
#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "cli/run_outputs.hpp"
#include "client/job_status.hpp"

namespace skep::cli {
namespace {

using client::JobStatus;

std::string task_summary(const JobStatus& status) {
  const client::TaskCounts& tasks = status.tasks;
  std::string text =
      fmt::format("{}/{}", tasks.done, status.searching ? "?" : std::to_string(tasks.total));
  return tasks.failed > 0 ? fmt::format("{}, {} failed", text, tasks.failed) : text;
}

void print_jobs(const std::vector<JobStatus>& jobs, bool json) {
  wire::List list;
  std::vector<std::vector<std::string>> rows{{"ID", "KIND", "STATE", "TASKS", "AGE", "WHAT"}};
  for (const JobStatus& job : jobs) {
    list.push_back(client::json_form(job));
    rows.push_back({job.id, job.kind,
                    job.waiting_for ? "waiting" : std::string(wire::name_of(job.state)),
                    task_summary(job), wire::format_duration(job.age), job.title});
  }
  if (json) return print_json(list);
  jobs.empty() ? say("there are no jobs") : print_out(format_table(rows));
}

void print_status(const JobStatus& status) {
  const std::string time = status.took ? "after " + wire::format_duration(*status.took)
                                       : "for " + wire::format_duration(status.age);
  std::vector<std::vector<std::string>> rows{
      {"job", fmt::format("{}: {}", status.id, status.title)},
      {"state", fmt::format("{} {}", wire::name_of(status.state), time)}};
  if (status.waiting_for) rows.push_back({"waiting for", *status.waiting_for});
  if (!status.reason.empty()) rows.push_back({"reason", status.reason});
  if (!status.summary.empty()) rows.push_back({"split", status.summary});
  if (status.time_left)
    rows.push_back({"time left", "about " + wire::format_duration(*status.time_left)});
  if (status.due) {
    const bool late = status.lateness() > wire::Duration::zero();
    rows.push_back(
        {"deadline",
         fmt::format("{} after posting{}", wire::format_duration(*status.due),
                     late ? ", late by " + wire::format_duration(status.lateness()) : "")});
  }
  rows.push_back({"tasks", task_summary(status)});
  for (const auto& [name, tasks] : status.devices) {
    rows.push_back({"", fmt::format("{} did {}", name, tasks)});
  }
  for (const auto& [name, reason] : status.excluded) {
    rows.push_back({"left out", fmt::format("{}: {}", name, reason)});
  }
  print_out(format_table(rows));
}

/// What the commands on one job share.
struct OneJob {
  std::string id;
  Connector connector;

  void declare(const Command& command) {
    command.argument("JOB", "The job's id, as `skep jobs` lists it", id);
    connector.declare(command);
  }
  client::Job job() { return connector.connect().job(id); }
};

struct JobsCommand {
  bool json = false;
  Connector connector;

  void declare(const Command& command) {
    command.flag("--json", "Print JSON", json);
    connector.declare(command);
  }

  Exit run() {
    print_jobs(connector.connect().jobs(), json);
    return Exit::success;
  }
};

struct StatusCommand : JobsCommand {
  std::string id;

  void declare(const Command& command) {
    command.optional_argument("JOB", "The job's id. Without it, lists the jobs that have not ended",
                              id);
    JobsCommand::declare(command);
  }

  Exit run() {
    const client::Client client = connector.connect();
    if (id.empty()) {
      std::vector<JobStatus> jobs = client.jobs();
      std::erase_if(jobs, [](const JobStatus& job) { return client::is_final(job.state); });
      jobs.empty() && !json ? say("no job is running; `skep jobs` lists the ended ones")
                            : print_jobs(jobs, json);
    } else {
      const JobStatus status = client.job(id).status();
      json ? print_json(client::json_form(status)) : print_status(status);
    }
    return Exit::success;
  }
};

struct WaitCommand : OneJob {
  bool json = false;

  void declare(const Command& command) {
    OneJob::declare(command);
    command.flag("--json", "Print the final status as JSON", json);
  }

  Exit run() {
    JobProgress progress;
    const JobStatus status =
        job().follow({.status = [&](const JobStatus& now) { progress.update(now); }});
    if (json) print_json(client::json_form(status));
    return verdict_on(status);
  }
};

struct ResultCommand : OneJob {
  Destination destination;

  void declare(const Command& command) {
    OneJob::declare(command);
    command.option("-o,--output", "OUT", "As the command that posted the job would take it",
                   destination.output);
    command.option("--plot", "FILE.svg", "Draw an fft job's spectrum", destination.plot);
    command.flag("--json", "Print an fft job's peaks as JSON", destination.json);
  }

  Exit run() {
    const client::Client client = connector.connect();
    const client::Job found = client.job(id);
    const JobStatus status = found.status();
    const bool commands = status.kind == client::kCommandKind;
    if (commands && destination.output.empty()) {
      destination.output = remembered_output(status);
      if (!destination.output.empty())
        say(fmt::format("its files go to {}, as before", wire::printable(destination.output)));
    }
    const std::unique_ptr<Presenter> presenter = make_presenter(status.kind, destination);
    if (commands && !destination.output.empty()) remember_output(status, destination.output);
    return present(client, found, *presenter);
  }
};

struct CancelCommand : OneJob {
  Exit run() {
    if (!job().cancel()) say(fmt::format("job {} had already ended", id));
    return Exit::success;
  }
};

struct RetryCommand : OneJob {
  Exit run() {
    const client::Job found = job();
    if (found.retry()) {
      say(fmt::format("job {0} is running again; `skep result {0}` gives its answer", id));
    } else {
      say(fmt::format("job {} is {}, so there is nothing to retry", id,
                      wire::name_of(found.status().state)));
    }
    return Exit::success;
  }
};

struct RemoveCommand {
  Command::Words ids;
  Connector connector;

  void declare(const Command& command) {
    command.arguments("JOB", "The jobs' ids", ids);
    connector.declare(command);
  }

  Exit run() {
    if (ids.empty()) throw wire::BadInput("name the jobs to remove; `skep jobs` lists them");
    const client::Client client = connector.connect();
    std::map<std::string, client::Job> jobs;
    for (const std::string& id : ids) jobs.emplace(id, client.job(id));
    for (const auto& [id, job] : jobs) {
      job.remove();
      forget_output(id);
    }
    return Exit::success;
  }
};

}  // namespace

void add_job_commands(const Command& program) {
  add_command<JobsCommand>(program, "jobs", "List the jobs, newest first", "skep jobs --json");
  add_command<StatusCommand>(program, "status", "Show how far a job is, and who is doing it",
                             "skep status k3v9qa");
  add_command<WaitCommand>(program, "wait", "Wait until a job ends",
                           "skep wait k3v9qa && echo done");
  add_command<ResultCommand>(program, "result", "Give a job's answer, waiting for it if need be",
                             "skep result k3v9qa -o product.npy");
  add_command<CancelCommand>(program, "cancel", "Stop a job, and keep what it has done",
                             "skep cancel k3v9qa");
  add_command<RetryCommand>(program, "retry", "Run only what a failed or cancelled job left undone",
                            "skep retry k3v9qa");
  add_command<RemoveCommand>(
      program, "rm", "Remove jobs and their answers, stopping them if need be", "skep rm k3v9qa");
}

}  // namespace skep::cli
