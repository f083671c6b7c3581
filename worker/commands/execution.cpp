#include "worker/commands/execution.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "jobs/kind.hpp"
#include "jobs/process_linux.hpp"
#include "wire/process.hpp"
#include "worker/commands/checkpoint_file.hpp"
#include "worker/commands/child.hpp"
#include "worker/commands/missing_program.hpp"

namespace skep::worker {
namespace {

using jobs::run::CommandTask;

// What shells exit with when they cannot run a program, and when they cannot find it.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr std::size_t kLastWordsBytes = 1 << 10;
constexpr int kTicksPerNews = 10;
/// A command that fails with less than this left on the disk is taken to have run out.
constexpr std::int64_t kNearlyFull = 1 << 20;

std::vector<std::string> as_strings(const std::vector<wire::Bytes>& words) {
  std::vector<std::string> all;
  all.reserve(words.size());
  for (const wire::Bytes& word : words) all.push_back(word.data);
  return all;
}

/// The wait status of the command itself, where it was a shell's child that the kernel killed, as
/// it does when memory runs out.
int as_death(int status, std::string_view stderr_tail) {
  const bool killed = status == W_EXITCODE(128 + SIGKILL, 0) &&
                      jobs::run::last_lines(stderr_tail).find("Killed") != std::string::npos;
  return killed ? W_EXITCODE(0, SIGKILL) : status;
}

/// Gives the exit code that a shell would, or throws `Unable`.
int judge_failure_to_start(const std::system_error& error, const wire::Launch& launch,
                           const CommandTask& task, Capture& err) {
  const std::string& program = launch.arguments.front();
  const std::string shown = wire::printable(program);
  const int number = error.code().value();
  if (number == ENOMEM || number == EAGAIN)
    throw jobs::Unable(fmt::format("it cannot start {}: {}", shown, error.what()));
  if (number == ENOEXEC) {
    throw jobs::Unable(
        fmt::format("{} is not built for this device; --arch says which can run it", shown));
  }
  std::string cause = number == ENOENT ? explain_missing(program, task, launch.folder) : "";
  if (cause.empty())
    cause =
        std::string(error.what()) + (number == EACCES ? "; it needs its run bit (chmod +x)" : "");
  err.add(fmt::format("skep: cannot run {}: {}\n", shown, cause));
  return number == ENOENT ? kNotFound : kCannotRun;
}

/// A file with no name, open at its start. The command could write to the cache's own.
wire::File own_copy(const wire::Content& content, jobs::Context& context) {
  const std::string path = context.scratch_path();
  content.copy_to(wire::File::create(path));
  wire::File copy = wire::File::open(path);
  wire::remove_tree(path);
  return copy;
}

std::int64_t most_output(const CommandTask& task) {
  return task.most_output.value_or(jobs::run::kUsualTaskOutput);
}

/// Returns a wait status, or nothing if it was stopped.
std::optional<int> launch_and_wait(wire::Launch launch, const CommandTask& task, Capture& out,
                                   Capture& err, const std::function<void()>& tick) {
  try {
    return run_child(launch, task.timeout, most_output(task), out, err, tick);
  } catch (const std::system_error& error) {
    const std::string program = launch.arguments.front();
    const bool has_path = program.find('/') != std::string::npos;
    if (error.code().value() == ENOEXEC && has_path &&
        !first_line_of(program, launch.folder).starts_with("\177ELF")) {
      // A script with no #! line, which shells give to sh.
      launch.arguments.insert(launch.arguments.begin(), "/bin/sh");
      return launch_and_wait(std::move(launch), task, out, err, tick);
    }
    return W_EXITCODE(judge_failure_to_start(error, launch, task, err), 0);
  }
}

}  // namespace

void fail_for_output(const CommandTask& task, jobs::Context& context) {
  context.fail(fmt::format("gave more than {} of output, which was dropped (--task-output)",
                           wire::format_size(most_output(task))));
}

Exited run_command(const CommandTask& task, const std::string& folder, jobs::Context& context) {
  if (task.arguments.empty()) throw wire::BadInput("a task has no command");
  const wire::File input =
      task.has_stdin ? own_copy(context.input_content(0), context) : wire::File();
  wire::Launch launch{.arguments = as_strings(task.arguments),
                      .environment = as_strings(task.environment),
                      .descriptors = {input.descriptor()},
                      .folder = folder};
  std::ranges::move(jobs::thread_limits(context.slots()), std::back_inserter(launch.environment));
  // Python's caches name the folder, so each task would bring back different ones of the same name.
  launch.environment.emplace_back("PYTHONDONTWRITEBYTECODE=1");
  launch.environment.push_back("PWD=" + folder);
  Capture out(context);
  Capture err(context);
  CheckpointFile checkpoint(context);
  launch.environment.push_back("SKEP_CHECKPOINT=" + checkpoint.path());
  std::int64_t reported = 0;
  int ticks = 0;
  const auto tick = [&] {
    if (context.checkpoint_due()) checkpoint.save_if_changed();
    const std::int64_t written = out.size() + err.size();
    if (written == reported || (reported > 0 && ++ticks % kTicksPerNews != 0)) return;
    reported = written;
    context.report(wire::to_value(jobs::run::Live{task.label, {out.tail(), err.tail()}}),
                   {out.spill(), err.spill()});
  };
  if (context.checkpoint_due())
    context.skip_checkpoint();  // Asking shows the device that this task can save.
  const std::optional<int> status = launch_and_wait(std::move(launch), task, out, err, tick);

  const std::int64_t room = most_output(task) - out.size() - err.size();
  if (room < 0) {
    fail_for_output(task, context);
    out.keep_only(0);
    err.keep_only(kLastWordsBytes);
  } else if (status != 0) {
    checkpoint.save_if_changed();  // For the next attempt, or a retry.
    const std::string tail = err.tail().text.data;
    if (wire::free_bytes(context.workshop()) < kNearlyFull) throw jobs::Unable("its disk is full");
    if (status && WIFSIGNALED(as_death(*status, tail))) {
      const std::string last_words = jobs::run::last_lines(tail);
      throw std::runtime_error("it " + wire::describe_exit(as_death(*status, tail)) +
                               (last_words.empty() ? "" : "\n" + last_words));
    }
    const std::string missing = status == W_EXITCODE(kNotFound, 0) ? missing_program(tail) : "";
    if (const std::string cause = missing.empty() ? "" : explain_missing(missing, task, folder);
        !cause.empty())
      err.add(fmt::format("skep: {}\n", cause));
    context.fail(status ? wire::describe_exit(*status)
                        : fmt::format("ran out of time (--task-timeout {})",
                                      wire::format_duration(task.timeout.value())));
  }
  out.hand_over();
  err.hand_over();
  return {status ? std::optional<std::int64_t>(WEXITSTATUS(*status)) : std::nullopt, room};
}

}  // namespace skep::worker
