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

std::map<std::string, std::int64_t> ask_for_kinds(const std::string& program) {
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
  return wire::from_value<std::map<std::string, std::int64_t>>(outcome.value);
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
      for (const auto& [kind, version] : ask_for_kinds(command.front())) {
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

}  // namespace skep::node
