#include "node/kernels.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/client.hpp"
#include "client/job_tuples.hpp"
#include "jobs/process_linux.hpp"
#include "worker/calibration.hpp"

namespace skep::node {
namespace {

constexpr wire::Duration kPatienceForKinds = std::chrono::seconds(10);

constexpr wire::Duration kRebuildInterval = std::chrono::milliseconds(500);

constexpr wire::Duration kPauseAfterFailure = std::chrono::seconds(2);

/// Only the kinds and their builds.
client::Abilities ask_for_kinds(const std::string& program) {
  const wire::TempFolder folder;
  wire::AsioLoop loop;
  const auto runner = jobs::make_process_runner(loop, {{"", {program}}}, folder.path());
  jobs::Outcome outcome{jobs::Verdict::crashed, "it did not answer"};
  const auto call = runner->run({}, {[&](jobs::Outcome answer) {
                                  outcome = std::move(answer);
                                  loop.stop();
                                }});
  wire::Timer patience(loop);
  patience.start(kPatienceForKinds, [&] { loop.stop(); });
  loop.run();
  loop.finish_offloaded();
  if (outcome.verdict != jobs::Verdict::done)
    throw wire::BadInput(
        fmt::format("{}; its `main` must return `skep::serve(...)`", outcome.failure));
  if (outcome.build.empty())
    throw wire::BadInput("it was built against an older Skep; build it again against this one");
  std::error_code unreadable;
  const auto written =
      std::chrono::file_clock::to_sys(std::filesystem::last_write_time(program, unreadable));
  const std::int64_t made =
      std::chrono::floor<std::chrono::seconds>(written).time_since_epoch().count();
  client::Abilities found{.kinds =
                              wire::from_value<std::map<std::string, std::int64_t>>(outcome.value)};
  for (const auto& [kind, version] : found.kinds) found.builds[kind] = {outcome.build, made};
  return found;
}

}  // namespace

jobs::KernelPrograms built_in_kernels() {
  const std::filesystem::path self = jobs::own_program();
  const std::filesystem::path installed =
      self.parent_path().parent_path() / "libexec/skep/skep-kernel";
  std::error_code unreadable;
  const std::vector<std::string> numerical{
      exists(installed, unreadable) ? installed : self.parent_path() / "skep-kernel"};
  return {{worker::kCalibrationKind, numerical},
          {"factor", numerical},
          {"fft", numerical},
          {"matmul", numerical},
          {client::kCommandKind, {self, std::string(kCommandKernelWord)}}};
}

jobs::KernelPrograms kernels_with(const std::vector<std::string>& programs,
                                  client::Abilities& abilities) {
  jobs::KernelPrograms kernels = built_in_kernels();
  for (const std::string& given : programs) {
    try {
      if (!std::filesystem::is_regular_file(given)) throw wire::BadInput("there is no such file");
      const std::vector<std::string> command{std::filesystem::absolute(given).lexically_normal()};
      const client::Abilities found = ask_for_kinds(command.front());
      abilities.builds.insert(found.builds.begin(), found.builds.end());
      for (const auto& [kind, version] : found.kinds) {
        client::require_plain_name("a kind's name", kind);
        if (const auto known = kernels.emplace(kind, command).first; known->second != command)
          throw wire::BadInput(
              fmt::format("{} has the kind {} already", known->second.front(), kind));
        abilities.kinds[kind] = version;
      }
    } catch (const wire::BadInput& cause) {
      throw wire::BadInput(fmt::format("--kernel {}: {}", wire::printable(given), cause.what()));
    }
  }
  return kernels;
}

RebuildWatch::RebuildWatch(wire::Loop& loop, const std::vector<std::string>& programs,
                           Rebuilt rebuilt)
    : loop_(loop), rebuilt_(std::move(rebuilt)), timer_(loop) {
  // The first look asks each again, in case it has changed since the device first did.
  for (const std::string& program : programs) versions_[std::filesystem::absolute(program)] = {};
  if (!programs.empty()) look();
}

void RebuildWatch::look() {
  for (auto& [program, known] : versions_) {
    auto version = wire::attempt([&path = program] { return wire::File::open(path).version(); });
    if (!version || *version == known) continue;
    const auto answered = [this, &known = known,
                           now = *version](wire::Expected<client::Abilities> found) {
      // It may be half written, or lack a library for the moment.
      if (!found) return timer_.start(kPauseAfterFailure, [this] { look(); });
      known = now;
      rebuilt_(found->builds);
      look();
    };
    return loop_.offload<client::Abilities>([path = program] { return ask_for_kinds(path); },
                                            lifetime_.bind(answered));
  }
  timer_.start(kRebuildInterval, [this] { look(); });
}

}  // namespace skep::node
