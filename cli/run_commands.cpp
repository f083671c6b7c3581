// run and logs.

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/presenters.hpp"
#include "cli/run_outputs.hpp"
#include "cli/signals.hpp"
#include "cli/submit.hpp"
#include "client/job_tuples.hpp"
#include "jobs/run/collector.hpp"
#include "jobs/run/draft.hpp"
#include "jobs/run/logs.hpp"

namespace skep::cli {
namespace {

/// One of `S_IFIFO`, `S_IFSOCK`, `S_IFREG` and the like.
mode_t stdin_type() {
  struct stat status {};
  return fstat(STDIN_FILENO, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

/// What poll says of standard input within that many milliseconds.
int stdin_events(int wait) {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, wait) > 0 ? input.revents : 0;
}

class RunPresenter final : public Presenter {
 public:
  explicit RunPresenter(const Destination& destination)
      : folder_(destination.output.empty() ? "." : destination.output, delivery_records()) {}

  void begin(const client::Job& job, jobs::PieceReader& reader) override {
    collector_.emplace(job.order(), job.status().round, reader, folder_,
                       jobs::RunCollector::Sinks{print_out, print_error_text, say});
  }
  void part(const client::Part& part) override { collector_->add(part); }
  bool finish(const client::JobStatus& /*status*/) override { return collector_->finish(); }

 private:
  jobs::run::OutputFolder folder_;
  std::optional<jobs::RunCollector> collector_;
};

struct RunCommand {
  jobs::RunOptions options;
  Command::Words stray;
  Destination destination;
  Submitter submitter;

  void declare(const Command& command) {
    const auto add_to = [](std::vector<std::string>& words) {
      return [&words](const std::string& word) { words.push_back(word); };
    };
    command.arguments(
        "COMMAND",
        "After --. {} is the item, {.} the item without its extension, {/} its last part, {//} its "
        "folder, {/.} both cuts, {#} its number, {NAME} a parameter, and {{}} a literal {}",
        stray, &options.command);
    command.option("-o,--output", "DIR",
                   "Where the files that tasks make come back to (default: here)",
                   destination.output);
    command.repeated("--send", "PATH", "A file or folder that every task gets; may be repeated",
                     add_to(options.send));
    command.repeated("--collect", "GLOB", "Bring back only the files that match; may be repeated",
                     add_to(options.collect));
    command.flag("--hidden", "Walks of folders take hidden files too", options.hidden);
    command.flag("--shell",
                 "COMMAND is one string for /bin/sh; what is substituted is quoted for you",
                 options.shell);
    command.flag("--header-once", "Print the first line of only the first task's output",
                 options.header_once);

    const Command items = command.group("Items, one task for each (default: one task in all)");
    items.list("--each", "PATH", "Files, each sent to its task; folders are walked",
               add_to(options.each));
    items.option("--lines", "FILE", "The lines of a file; - is stdin", options.lines);
    items.flag("--null", "NULs, not line ends, separate the items of --lines", options.null);
    items.option("--range", "A..B", "Whole numbers, with both ends", options.range);
    items.repeated("--param", "NAME=V1,V2", "Every combination of the values; may be repeated",
                   add_to(options.params));

    const Command needs = command.group("What a task needs");
    client::Needs& need = submitter.terms().needs;
    needs.option("--task-slots", "N|all", "Slots, for a command that uses several cores",
                 [&need](const std::string& text) { need.slots = jobs::parse_task_slots(text); });
    needs.option("--task-memory", "SIZE", "Memory; a device runs only as many at once as fit",
                 [&need](const std::string& text) { need.memory = wire::parse_size(text); });
    needs.option(
        "--task-timeout", "DURATION", "Fail a task that takes longer",
        [this](const std::string& text) { options.task_timeout = wire::parse_duration(text); });
    needs.option("--task-output", "SIZE",
                 "Fail a task whose stdout, stderr and files come to more (default: 16G)",
                 [this](const std::string& text) { options.task_output = wire::parse_size(text); });
    needs.option("--arch", "NAME", "Only devices of this architecture, such as x86_64 or aarch64",
                 [&need](const std::string& text) { need.arch = jobs::uname_of(text); });
    command.flag("--spares", "Let an idle, faster device run a second copy of a straggling task",
                 [this] { submitter.terms().spares = true; });
    submitter.declare(command);
  }

  Exit run() {
    if (!stray.empty()) {
      throw wire::BadInput(
          fmt::format("'{}' stands before the --, after which the command goes", stray.front()));
    }
    submitter.expect(client::kCommandKind, destination);
    take_stdin();
    if (Submitter::is_on_grid(options.each) || Submitter::is_on_grid(options.send) ||
        Submitter::is_on_grid({options.lines})) {
      options.lines = submitter.upload(options.lines);
      options.input = submitter.upload(options.input);
      require_a_willing_device();
      const jobs::run::WalkRules rules{.hidden = options.hidden, .output = destination.output};
      options.each = submitter.upload(options.each, jobs::run::gather_items, rules);
      options.send = submitter.upload(options.send, jobs::run::gather_sent, rules);
      return submitter.submit(jobs::desk::Submission{.kind = client::kCommandKind, .run = options});
    }
    options.output = destination.output;
    jobs::RunBuilder builder(options, scratch_folder());
    require_a_willing_device();
    if (submitter.is_private()) builder.copy_sent_files();
    submitter.announce(builder.item_bytes());
    return submitter.submit(builder.finish(
        [&](std::vector<wire::Content> files) { return submitter.store(std::move(files)); }));
  }

  void take_stdin() {
    constexpr int kPatienceMillis = 2000;
    const mode_t type = stdin_type();
    if (options.command.empty() || (type != S_IFIFO && type != S_IFSOCK && type != S_IFREG)) return;
    if (options.item_sources() == 0) {
      const bool silent = stdin_events(kPatienceMillis) == 0;
      // Node.js and others give every child a socket, which they neither write to nor close.
      if (silent && type == S_IFSOCK)
        return say("standard input is a socket that has sent nothing, so the task gets none");
      if (silent)
        say("waiting for the end of standard input, which the task gets; if it has none, add "
            "</dev/null");
      options.input = "-";
    } else if (options.lines != "-" && !options.lines.starts_with("/dev/") &&
               lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && (stdin_events(0) & POLLIN) != 0) {
      say("standard input is not read: only a job with no items gets it");
    }
  }

  /// Before anything is uploaded. A device that is only away for now is worth waiting for.
  void require_a_willing_device() {
    const client::Client& client = submitter.client();
    const std::string why = client.why_no_executer(client::kCommandKind, submitter.terms().needs);
    if (why.empty()) return;
    if (submitter.is_private()) throw wire::BadInput("this machine cannot run the tasks: " + why);
    if (submitter.is_detached())
      return say("the job will wait for a device that can run it: " + why);
    const auto runs_commands = [](const client::Device& one) {
      return one.allows_commands && !one.phone;
    };
    if (std::ranges::none_of(client.devices(), runs_commands)) {
      throw wire::Error(
          wire::Code::failed,
          "no device in the grid runs commands; start one with `skep work --allow-commands` or "
          "`skep serve --allow-commands`, or run them here with --local");
    }
  }
};

struct LogsCommand {
  std::string id;
  bool follow = false;
  Connector connector;

  void declare(const Command& command) {
    command.argument("JOB", "The job's id, as `skep jobs` lists it", id);
    command.flag("-f,--follow", "Go on printing until the job ends", follow);
    connector.declare(command);
  }

  Exit run() {
    const client::Client client = connector.connect();
    const client::Job job = client.job(id);
    client::Order order = job.order();
    if (order.kind != client::kCommandKind) {
      say(fmt::format("only commands have logs, and {0} is a {1} job; see `skep status {0}`", id,
                      order.kind));
      return Exit::success;
    }
    GridReader reader(client);
    jobs::RunLogs logs(std::move(order), reader, print_out);
    job.follow({.part = [&](const client::Part& part) { logs.add(part); },
                .news =
                    [&](const client::TaskNews& one) {
                      logs.add_news(one.task, one.device, one.news, one.logs);
                    },
                .until_end = follow});
    return Exit::success;
  }
};

}  // namespace

std::unique_ptr<Presenter> make_run_presenter(const Destination& destination) {
  return std::make_unique<RunPresenter>(destination);
}

void add_run_command(const Command& program) {
  add_command<RunCommand>(
      program, "run", "Run a command once for each file, line, number or combination",
      "skep run --each *.wav -o out -- sox {} {.}.flac\n"
      "skep run --param n=10,20 --param seed=1,2,3 --send sim -- ./sim {n} {seed}\n"
      "skep run --lines hosts.txt --shell -- 'echo {} | tr a-z A-Z'");
}

void add_logs_command(const Command& program) {
  add_command<LogsCommand>(program, "logs", "Print what a job's commands have written",
                           "skep logs k3v9qa --follow");
}

}  // namespace skep::cli
