#include "cli/answer.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/presenters.hpp"
#include "cli/progress.hpp"

namespace skep::cli {

void GridReader::read(std::span<const wire::Piece> pieces, const Visitor& visit) {
  constexpr std::int64_t kWorthABar = 4 << 20;
  std::int64_t total = 0;
  for (const wire::Piece& piece : pieces) total += piece.size;
  if (total < kWorthABar) return client_.read(pieces, visit);
  const auto bar = std::make_shared<ProgressBar>("fetching", ProgressBar::Unit::bytes, total);
  client_.read(pieces, visit, [bar](std::int64_t bytes) { bar->add(bytes); });
}

std::unique_ptr<Presenter> make_presenter(const std::string& kind, const Destination& destination) {
  if (kind == "fft") return make_fft_presenter(destination);
  if (!destination.plot.empty() || destination.json) {
    throw wire::BadInput(
        fmt::format("--plot and --json are for fft jobs, and this is a {} job", kind));
  }
  if (kind == "factor") return make_factor_presenter(destination);
  if (kind == "run") return make_run_presenter(destination);
  if (kind == "matmul") return make_matmul_presenter(destination);
  return make_custom_presenter(destination);
}

Exit present(const client::Client& client, const client::Job& job, Presenter& presenter) {
  GridReader reader(client);
  JobProgress progress;
  presenter.begin(job, reader);
  const client::JobStatus status =
      job.follow({.status =
                      [&](const client::JobStatus& now) {
                        progress.update(now);
                        presenter.status(now);
                      },
                  .part = [&](const client::Part& part) { presenter.part(part); }});
  const bool delivered = presenter.finish(status);
  if (delivered) job.note_fetched();
  const Exit exit = verdict_on(status);
  return exit == Exit::success && !delivered ? Exit::failure : exit;
}

Exit verdict_on(const client::JobStatus& status) {
  if (status.state == client::JobState::done) return Exit::success;
  say(fmt::format("job {} {}: {}", status.id,
                  status.state == client::JobState::failed ? "failed" : "was cancelled",
                  status.reason));
  return status.bad_input ? Exit::bad_input : Exit::failure;
}

}  // namespace skep::cli
