#include "coordinator/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <unistd.h>
#include "wire/error.hpp"
#include "wire/process.hpp"
#include "wire/text.hpp"

namespace skep::coordinator::slurm {
namespace {

std::string output_of(const std::vector<std::string>& command, std::string_view input = {}) {
  const wire::Finished finished = wire::run_tool(command, input);
  if (!finished.succeeded) throw wire::Error(wire::Code::failed, finished.complaint);
  return finished.out;
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace

void prepare(const std::vector<std::string>& sbatch_options) {
  for (const std::string& option : sbatch_options) {
    const std::string name =
        option.starts_with("--") ? option.substr(0, option.find('=')) : option.substr(0, 2);
    for (const std::string_view unfit : {"-a", "--array", "-M", "--cluster", "--clusters", "-W",
                                         "--wait", "--wrap", "--test-only"}) {
      if (name == unfit)
        throw wire::BadInput(fmt::format("pilots cannot be submitted with sbatch's {}", name));
    }
  }
  std::vector<std::string> hiding{"SBATCH_ARRAY_INX", "SBATCH_CLUSTERS", "SBATCH_WAIT"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_"))
      hiding.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : hiding) unsetenv(name.c_str());
}

std::vector<Job> queue() {
  std::vector<Job> jobs;
  for (const std::string& line : wire::split(
           output_of({"squeue", "--me", "--all", "--noheader", "--format=%i %T %j"}), '\n')) {
    const std::vector<std::string> words = wire::split(line, ' ');
    if (words.size() == 3) jobs.push_back({words[0], words[2], words[1] == "PENDING"});
  }
  return jobs;
}

std::string submit(const std::string& name, const std::string& script,
                   std::vector<std::string> options) {
  // These come last, so that they win: a pilot is known by its name.
  options.insert(options.begin(), "sbatch");
  options.insert(options.end(), {"--parsable", "--job-name=" + name});
  const std::string printed = output_of(options, script);
  return printed.substr(0, printed.find(';'));
}

void cancel(const std::string& id) { output_of({"scancel", id}); }

std::string pilot_script(const std::string& program, const std::string& credential,
                         const std::string& log, const std::vector<std::string>& options) {
  std::string command = shell_word(program) + " work";
  if (std::ranges::count(options, "--slots") == 0)
    command += R"( --slots "${SLURM_CPUS_ON_NODE:-1}")";
  if (std::ranges::count(options, "--idle-exit") == 0) command += " --idle-exit 1m";
  for (const std::string& option : options) command += " " + shell_word(option);
  return fmt::format(R"(#!/bin/sh
#SBATCH --nodes=1
#SBATCH --output=/dev/null
#SBATCH --no-requeue
#SBATCH --signal=B:TERM@30
set -eu
exec >>{0} 2>&1
SKEP_HOME=$(mktemp -d -p "${{TMPDIR:-/var/tmp}}")
export SKEP_HOME
trap 'rm -rf "$SKEP_HOME"' EXIT
cp {1}/device.key {1}/grid.json "$SKEP_HOME"
{2} &
worker=$!
# Slurm sends this before the time limit. The worker then saves its tasks and hands them back.
trap 'kill $worker || true; wait $worker; exit $?' TERM
wait $worker
)",
                     shell_word(log), shell_word(credential), command);
}

}  // namespace skep::coordinator::slurm
