#include "jobs/desk/preview.hpp"

#include <fmt/core.h>

#include <cmath>
#include <complex>

#include "client/job_tuples.hpp"
#include "jobs/arrays/elements.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/arrays/peaks.hpp"
#include "jobs/arrays/range.hpp"
#include "jobs/desk/run_files.hpp"
#include "jobs/factor/shapes.hpp"
#include "jobs/run/collector.hpp"

namespace skep::jobs::desk {
namespace {

constexpr std::size_t kPreviewLines = 200;
constexpr std::size_t kPreviewTextBytes = 1 << 20;
constexpr std::size_t kPreviewItems = 100;
constexpr std::size_t kFilesPerItem = 20;
constexpr std::int64_t kStreamBytes = 2000;
constexpr std::int64_t kHeatMapSide = 96;
constexpr std::int64_t kElementsAtOnce = 1 << 16;

wire::Value finite_or_nil(double number) {
  return std::isfinite(number) ? wire::Value(number) : wire::Value();
}

wire::Value preview_factors(JobFiles& job) {
  struct Enough {};
  wire::List lines;
  std::size_t bytes = 0;
  try {
    job.print_factors([&](std::string_view text) {
      while (!text.empty()) {
        if (lines.size() == kPreviewLines || bytes > kPreviewTextBytes) throw Enough();
        const std::string_view printed = factor::pop_line(text);
        bytes += printed.size();
        const factor::Line line = factor::parse_line(printed).value();
        lines.push_back(wire::Map{{"number", line.number},
                                  {"primes", wire::to_value(line.factors.primes)},
                                  {"composites", wire::to_value(line.factors.composites)}});
      }
    });
  } catch (const Enough&) {
  }
  return wire::Map{{"count", wire::from_value<factor::Args>(job.order().args).count},
                   {"lines", std::move(lines)}};
}

wire::Value preview_spectrum(JobFiles& job) {
  const std::vector<client::Part> parts = job.parts();
  wire::List outlines;
  for (const formats::PlotSeries& series : spectrum_of(job.order().args, parts).series) {
    wire::List points;
    for (const auto& [frequency, amplitude] : series.points) {
      if (std::isfinite(amplitude)) points.push_back(wire::List{frequency, amplitude});
    }
    outlines.emplace_back(std::move(points));
  }
  wire::Map map = wire::to_value(find_peaks(job.order().args, parts)).as<wire::Map>();
  map.emplace_back("outlines", std::move(outlines));
  return map;
}

/// Each cell stands for a block of the matrix, and has its largest entry. A mean would hide both a
/// sparse matrix and one of mixed signs.
wire::Value preview_matrix(JobFiles& job, const std::string& scratch) {
  const auto shape = wire::from_value<MatmulArgs>(job.order().args);
  const wire::TempFolder folder(scratch);
  const wire::File file = wire::File::open(job.make("answer.npy", folder.path()).path);
  const std::int64_t count = shape.rows * shape.columns;
  const std::int64_t height = std::min(shape.rows, kHeatMapSide);
  const std::int64_t width = std::min(shape.columns, kHeatMapSide);
  std::vector<double> cells(to_size(height * width));
  with_any_type(shape.element(), [&]<class T>(T) {
    constexpr std::int64_t kSize = sizeof(T);
    const std::int64_t start = file.size() - count * kSize;
    for (std::int64_t next = 0; next < count;) {
      const wire::Mapped run(wire::Content::of_file(
          file.path(), start + next * kSize, std::min(kElementsAtOnce, count - next) * kSize));
      for (const T element : wire::view_as<T>(run.bytes())) {
        const double value = std::is_same_v<T, Complex>
                                 ? std::abs(Complex(std::real(element), std::imag(element)))
                                 : std::real(element);
        double& cell = cells[to_size(next / shape.columns * height / shape.rows * width +
                                     next % shape.columns * width / shape.columns)];
        if (std::isnan(value) || std::abs(value) > std::abs(cell)) cell = value;
        ++next;
      }
    }
  });
  wire::List rows(to_size(height));
  for (std::int64_t row = 0; row < height; ++row) {
    wire::List values;
    for (const double cell : std::span(cells).subspan(to_size(row * width), to_size(width)))
      values.push_back(finite_or_nil(cell));
    rows[to_size(row)] = std::move(values);
  }
  return wire::Map{{"rows", shape.rows},
                   {"columns", shape.columns},
                   {"element", wire::to_value(shape.element())},
                   {"cells", std::move(rows)}};
}

wire::Value preview_item(JobFiles& job, const client::Result& result) {
  const auto tail = [&](std::size_t stream) {
    if (stream >= result.outputs.size()) return std::string();
    const wire::Piece& all = result.outputs[stream];
    const std::int64_t size = std::min(all.size, kStreamBytes);
    return (size < all.size ? "..." : "") +
           wire::to_utf8(job.read(all.slice(all.size - size, size)));
  };
  const std::vector<run::BundleEntry> entries = files_of(job, result);
  wire::List files;
  for (const auto& entry : std::span(entries).first(std::min(entries.size(), kFilesPerItem))) {
    files.push_back(wire::Map{{"name", entry.name.data},
                              {"path", fmt::format("item/{}/{}", result.task + 1, entry.name.data)},
                              {"size", entry.size}});
  }
  return wire::Map{{"number", result.task + 1},
                   {"label", label_of(result, job.order(), job)},
                   {"device", result.device},
                   {"failure", result.failure.empty() ? wire::Value() : result.failure},
                   {"stdout", tail(run::kStdout)},
                   {"stderr", tail(run::kStderr)},
                   {"file_count", std::ssize(entries)},
                   {"files", std::move(files)}};
}

wire::Value preview_commands(JobFiles& job) {
  // Failures come first, since they are what one looks for.
  std::map<std::pair<bool, std::int64_t>, client::Result> shown;
  visit_items(job, [&](client::Result& result) {
    const std::pair place(result.failure.empty(), result.task);
    shown.emplace(place, std::move(result));
    if (shown.size() > kPreviewItems) shown.erase(std::prev(shown.end()));
  });
  wire::List items;
  for (const auto& [place, result] : shown) items.push_back(preview_item(job, result));
  const auto args = wire::from_value<run::Args>(job.order().args);
  return wire::Map{{"count", args.count},

                   {"items", std::move(items)}};
}

}  // namespace

wire::Value preview(JobFiles& job, const std::string& scratch) {
  const std::string& kind = job.order().kind;
  if (kind == factor::kKind) return preview_factors(job);
  if (kind == client::kCommandKind) return preview_commands(job);
  if (job.status().state != client::JobState::done) return {};
  if (kind == kFftKind) return preview_spectrum(job);
  return kind == kMatmulKind ? preview_matrix(job, scratch) : wire::Value();
}

}  // namespace skep::jobs::desk
