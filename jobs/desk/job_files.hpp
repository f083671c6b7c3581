#pragma once

// A job's inputs and answers as files. An extension may be left out, which picks the first.
//
//   factor   answer.txt, input.txt
//   fft      answer.npy, answer.csv, answer.mtx, spectrum.svg, input.npy
//   matmul   answer.npy, answer.csv, answer.mtx, a.npy, b.npy
//   run      the folders answer and input; answer.zip, stdout.txt, logs.txt;
//            answer/NAME, input/NAME, and item/NUMBER/NAME for what one item made
//   others   answer, input.1, input.2 and so on

#include "client/client.hpp"
#include "jobs/desk/share.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs::desk {

/// A file or folder that has been made in a scratch folder.
struct Made {
  std::string path;
  /// Of a signal, since a .npy file cannot say.
  std::optional<double> rate;
};

/// An empty file in `folder`. Throws `wire::BadInput` if `name` would lead out of that.
wire::File create_within(const std::string& folder, const std::string& name);

/// What the root knows of a job whose own server is offline. Nothing for any other.
std::optional<client::JobStatus> away_job(const client::Client& client, const std::string& id);
/// Throws `NotFound`, or `Code::conflict` if its server is offline, for which any call would wait.
client::Job existing_job(const client::Client& client, const std::string& id);

/// Reads one job, as it stood when this was made.
class JobFiles final : public PieceReader {
 public:
  /// Throws `NotFound`.
  JobFiles(client::Client client, const std::string& id);

  [[nodiscard]] const client::Job& job() const { return job_; }
  [[nodiscard]] const client::JobStatus& status() const { return status_; }
  [[nodiscard]] const client::Order& order() const { return order_; }

  /// The files that can be made now, other than single ones of a run job.
  [[nodiscard]] std::vector<std::string> list() const;
  /// An empty path is the answer. Throws `NotFound`, or `Code::conflict` if it is not there yet.
  Made make(const std::string& path, const std::string& folder);

  /// Visits the parts of the answer that there are so far.
  void visit(const std::function<void(const client::Part&)>& visitor) const;
  [[nodiscard]] std::vector<client::Part> parts() const;
  /// A factor job's lines, as far as they are known.
  void print_factors(const TextSink& sink);
  std::string read(const wire::Piece& piece);
  void copy(std::span<const wire::Piece> pieces, const wire::File& file);
  void read(std::span<const wire::Piece> pieces, const Visitor& visitor) override;

 private:
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] std::vector<std::string> answers() const;
  [[nodiscard]] bool has_answer() const;
  /// Gives the file's whole name.
  [[nodiscard]] std::string find(const std::string& path) const;
  void write_answer(const std::string& name, const wire::File& file);
  std::optional<double> write_signal(const wire::File& file, const std::string& folder);
  void write_operand(bool first, const wire::File& file);

  client::Client client_;
  client::Job job_;
  client::JobStatus status_;
  client::Order order_;
};

}  // namespace skep::jobs::desk
