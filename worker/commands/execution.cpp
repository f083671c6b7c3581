#include "worker/commands/execution.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jobs/kind.hpp"
#include "wire/process.hpp"
#include "worker/commands/checkpoint_file.hpp"
#include "worker/commands/child.hpp"

namespace skep::worker {
namespace {

using jobs::run::CommandTask;

// What shells exit with when they cannot run a program, and when they cannot find it.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr std::size_t kLastWordsBytes = 1 << 10;
constexpr int kTicksPerNews = 10;
constexpr int kTickOfFirstNews = 3;
/// A command that fails with less than this left on the disk is taken to have run out.
constexpr std::int64_t kNearlyFull = 1 << 20;

std::vector<std::string> as_strings(const std::vector<wire::Bytes>& words) {
  std::vector<std::string> all;
  all.reserve(words.size());
  for (const wire::Bytes& word : words) all.push_back(word.data);
  return all;
}

/// The program that a shell or `env` has just said it cannot find, if that is how stderr ends.
std::string missing_program(std::string_view stderr_tail) {
  std::string_view line = stderr_tail.substr(0, stderr_tail.find_last_not_of('\n') + 1);
  line.remove_prefix(line.rfind('\n') + 1);
  for (const std::string_view ending :
       {": command not found", ": not found", ": No such file or directory"}) {
    if (!line.ends_with(ending)) continue;
    line.remove_suffix(ending.size());
    const std::size_t colon = line.rfind(": ");
    if (colon == std::string_view::npos) return {};
    std::string name(line.substr(colon + 2));
    for (const std::string_view quote : {"'", "\xe2\x80\x98", "\xe2\x80\x99"}) {
      while (name.find(quote) != std::string::npos) name.erase(name.find(quote), quote.size());
    }
    return name;
  }
  return {};
}

/// A program in the task's folder, or one that the item names, would be missing on every device.
bool is_the_devices_lack(const std::string& program, const CommandTask& task) {
  const bool relative = !program.starts_with('/') && program.find('/') != std::string::npos;
  return !program.empty() && !relative && !task.program_from_item &&
         !task.item.data.starts_with(program);
}

bool is_machine_code(const std::string& path) {
  std::array<char, 4> magic{};
  const auto file = wire::File::open(path);
  if (file.size() >= std::ssize(magic)) file.read_at(0, magic);
  return std::string_view(magic.data(), magic.size()) == "\177ELF";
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
  if (number == ENOENT && is_the_devices_lack(program, task))
    throw jobs::Unable(shown + " is not installed");
  if (number == ENOENT && access((launch.folder + "/" + program).c_str(), X_OK) == 0 &&
      program.find('/') != std::string::npos) {
    throw jobs::Unable(fmt::format("the interpreter that {} names is not installed", shown));
  }
  const std::string_view advice = number == ENOENT && program.find('/') != std::string::npos
                                      ? "; send it with --send"
                                  : number == EACCES ? "; it needs its run bit (chmod +x)"
                                                     : "";
  err.add(fmt::format("skep: cannot run {}: {}{}\n", shown, error.what(), advice));
  return number == ENOENT ? kNotFound : kCannotRun;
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
        !is_machine_code(program.starts_with('/') ? program : launch.folder + "/" + program)) {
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
  wire::Launch launch{.arguments = as_strings(task.arguments),
                      .environment = as_strings(task.environment),
                      .folder = folder};
  launch.environment.push_back("PWD=" + folder);
  Capture out(context);
  Capture err(context);
  CheckpointFile checkpoint(context);
  launch.environment.push_back("SKEP_CHECKPOINT=" + checkpoint.path());
  std::int64_t reported = 0;
  int ticks = 0;
  const auto tick = [&] {
    if (context.checkpoint_due()) checkpoint.save_if_changed();
    if (++ticks % kTicksPerNews != kTickOfFirstNews) return;
    const jobs::run::Live live{task.label, {out.tail(), err.tail()}};
    const std::int64_t written = live.streams[0].end + live.streams[1].end;
    if (std::exchange(reported, written) != written) context.report(wire::to_value(live));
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
    if (status && WIFSIGNALED(*status)) {
      const std::string last_words = jobs::run::last_lines(tail);
      throw std::runtime_error("it " + wire::describe_exit(*status) +
                               (last_words.empty() ? "" : "\n" + last_words));
    }
    const std::string missing = status == W_EXITCODE(kNotFound, 0) ? missing_program(tail) : "";
    if (is_the_devices_lack(missing, task))
      throw jobs::Unable(wire::printable(missing) + " is not installed");
    context.fail(status ? wire::describe_exit(*status)
                        : fmt::format("ran out of time (--task-timeout {})",
                                      wire::format_duration(task.timeout.value())));
  }
  out.hand_over();
  err.hand_over();
  return {status ? std::optional<std::int64_t>(WEXITSTATUS(*status)) : std::nullopt, room};
}

}  // namespace skep::worker
