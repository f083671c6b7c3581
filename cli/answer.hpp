#pragma once

// Showing a job's answer, whether to the command that posted it or to `skep result` later.

#include "cli/command.hpp"
#include "client/client.hpp"
#include "jobs/front_end.hpp"

namespace skep::cli {

/// Where the user wants the answer.
struct Destination {
  /// `-o`: a file, or for `skep run` a folder.
  std::string output;
  std::string plot;
  bool json = false;
};

/// Takes one kind's answer as it comes.
class Presenter {
 public:
  virtual ~Presenter() = default;

  /// Called first. `reader` outlives the calls below.
  virtual void begin(const client::Job& job, jobs::PieceReader& reader) = 0;
  virtual void status(const client::JobStatus& /*status*/) {}
  virtual void part(const client::Part& part) = 0;
  /// The job has ended, in any way. False if its answer could not be delivered as asked.
  virtual bool finish(const client::JobStatus& status) = 0;
};

/// Throws `wire::BadInput` at once if the destination does not suit the kind or cannot be written.
std::unique_ptr<Presenter> make_presenter(const std::string& kind, const Destination& destination);

/// Follows the job to its end, and says why if that was not a good one.
Exit present(const client::Client& client, const client::Job& job, Presenter& presenter);

/// The exit code for a job that has ended. Says why it did not succeed.
Exit verdict_on(const client::JobStatus& status);

/// Reads pieces through a client, with a progress bar for large ones.
class GridReader final : public jobs::PieceReader {
 public:
  explicit GridReader(client::Client client) : client_(std::move(client)) {}
  void read(std::span<const wire::Piece> pieces, const Visitor& visit) override;

 private:
  client::Client client_;
};

}  // namespace skep::cli
