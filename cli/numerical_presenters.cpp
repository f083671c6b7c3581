#include <fmt/core.h>
#include <unistd.h>

#include "cli/console.hpp"
#include "cli/presenters.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/arrays/peaks.hpp"
#include "jobs/factor/printer.hpp"

namespace skep::cli {
namespace {

class FactorPresenter final : public Presenter {
 public:
  explicit FactorPresenter(const Destination& destination) {
    if (!destination.output.empty()) output_.emplace(destination.output);
  }

  void begin(const client::Job& job, jobs::PieceReader& reader) override {
    job_ = job;
    printer_.emplace(reader, [this](std::string_view text) {
      output_ ? output_->file().write(text) : print_out(text);
    });
  }

  void part(const client::Part& part) override { printer_->add(part); }

  bool finish(const client::JobStatus& status) override {
    if (status.state != client::JobState::done) {
      const client::Order order = job_->order();
      printer_->finish(&order);
    }
    if (output_) output_->publish();
    return true;
  }

 private:
  std::optional<wire::PendingFile> output_;
  std::optional<client::Job> job_;
  std::optional<jobs::FactorPrinter> printer_;
};

/// An array is of use only when it is whole, so its parts are gathered first.
class ArrayPresenter : public Presenter {
 public:
  explicit ArrayPresenter(const Destination& destination) {
    if (destination.output.empty()) return;
    format_ = formats::output_format(destination.output);
    output_.emplace(destination.output);
  }

  void begin(const client::Job& job, jobs::PieceReader& reader) final {
    args_ = job.order().args;
    reader_ = &reader;
  }

  void part(const client::Part& part) final { parts_.push_back(part); }

  bool finish(const client::JobStatus& status) final {
    if (status.state == client::JobState::done) deliver();
    return true;
  }

 protected:
  virtual void deliver() = 0;

  formats::Format format_ = formats::Format::csv;
  std::optional<wire::PendingFile> output_;
  wire::Value args_;
  std::vector<client::Part> parts_;
  jobs::PieceReader* reader_ = nullptr;
};

class MatmulPresenter final : public ArrayPresenter {
  using ArrayPresenter::ArrayPresenter;

  void deliver() override {
    const wire::File standard(dup(STDOUT_FILENO), "the standard output");
    jobs::write_matmul(args_, parts_, *reader_, format_, output_ ? output_->file() : standard);
    if (output_) output_->publish();
  }
};

class FftPresenter final : public ArrayPresenter {
 public:
  explicit FftPresenter(const Destination& destination)
      : ArrayPresenter(destination), json_(destination.json) {
    const std::string& plot = destination.plot;
    if (plot.empty()) return;
    if (!plot.ends_with(".svg") && !plot.ends_with(".SVG")) {
      throw wire::BadInput(
          fmt::format("--plot draws SVG, so name the file like spectrum.svg, not {}", plot));
    }
    plot_.emplace(plot);
  }

 private:
  void deliver() override {
    if (output_) {
      jobs::write_fft(args_, parts_, *reader_, format_, output_->file());
      output_->publish();
    }
    if (plot_) {
      plot_->file().write(jobs::plot_spectrum(args_, parts_));
      plot_->publish();
    }
    if (output_ && !json_) return;
    const jobs::Peaks peaks = jobs::find_peaks(args_, parts_);
    json_ ? print_json(wire::to_value(peaks)) : print_out(jobs::peaks_table(peaks));
  }

  bool json_;
  std::optional<wire::PendingFile> plot_;
};

}  // namespace

std::unique_ptr<Presenter> make_factor_presenter(const Destination& destination) {
  return std::make_unique<FactorPresenter>(destination);
}

std::unique_ptr<Presenter> make_fft_presenter(const Destination& destination) {
  return std::make_unique<FftPresenter>(destination);
}

std::unique_ptr<Presenter> make_matmul_presenter(const Destination& destination) {
  return std::make_unique<MatmulPresenter>(destination);
}

}  // namespace skep::cli
