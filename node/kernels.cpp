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

struct Asked {
  /// Only the kinds and their builds.
  client::Abilities abilities;
  /// The program and its own libraries.
  std::vector<std::string> files;
};

/// In seconds since 1970.
std::int64_t last_written(const std::vector<std::string>& files) {
  auto newest = std::filesystem::file_time_type::min();
  std::error_code unreadable;
  for (const std::string& file : files)
    newest = std::max(newest, std::filesystem::last_write_time(file, unreadable));
  return std::chrono::floor<std::chrono::seconds>(std::chrono::file_clock::to_sys(newest))
      .time_since_epoch()
      .count();
}

wire::FileVersion version_of(const std::string& path) {
  auto version = wire::attempt([&] { return wire::File::open(path).version(); });
  return version ? *version : wire::FileVersion::unknown;
}

Asked ask_for_kinds(const std::string& program) {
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
  const auto description = wire::from_value<jobs::Description>(outcome.value);
  Asked found{{.kinds = description.kinds}, {program}};
  for (const wire::Bytes& library : description.libraries) found.files.push_back(library.data);
  const client::Build build{outcome.build, last_written(found.files)};
  for (const auto& [kind, version] : description.kinds) found.abilities.builds[kind] = build;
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
      const client::Abilities found = ask_for_kinds(command.front()).abilities;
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

RebuildWatch::RebuildWatch(wire::Loop& loop, const std::string& program, Rebuilt rebuilt)
    : loop_(loop),
      rebuilt_(std::move(rebuilt)),
      program_(std::filesystem::absolute(program)),
      known_{{program_, wire::FileVersion::unknown}},
      timer_(loop) {
  // The first look asks again, in case it has changed since the device first did.
  look();
}

void RebuildWatch::look() {
  Versions now;
  for (const auto& [file, version] : known_) now[file] = version_of(file);
  if (now == known_) return timer_.start(kRebuildInterval, [this] { look(); });
  const auto answered = [this, now](wire::Expected<Asked> found) mutable {
    // It may be half written, or lack a library for the moment.
    if (!found) return timer_.start(kPauseAfterFailure, [this] { look(); });
    // A file that was not known before has no version yet, so it leads to one more question.
    known_.clear();
    for (const std::string& file : found->files) known_[file] = now[file];
    rebuilt_(found->abilities.builds);
    look();
  };
  loop_.offload<Asked>([program = program_] { return ask_for_kinds(program); },
                       lifetime_.bind(answered));
}

}  // namespace skep::node
