#include "jobs/run/collector.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skep::jobs {
namespace {

std::string read_piece(PieceReader& reader, const wire::Piece& piece) {
  std::string data;
  reader.read({&piece, 1},
              [&](std::size_t /*index*/, const wire::Content& content) { data = content.read(); });
  return data;
}

std::string tail_of(const wire::Content& content) {
  const std::int64_t size = std::min<std::int64_t>(content.size, 4096);
  return run::last_lines(content.slice(content.size - size, size).read());
}

std::string indented(std::string_view text) {
  std::string lines;
  for (const std::string& line : wire::split(text, '\n')) lines += "\n      " + line;
  return text.empty() ? "" : lines;
}

}  // namespace

std::string label_of(const client::Result& result, const client::Order& order,
                     PieceReader& reader) {
  if (!result.value.is_nil()) return wire::from_value<run::Ran>(result.value).label;
  const auto args = wire::from_value<run::Args>(order.args);
  if (order.inputs.size() < args.list_inputs()) return fmt::format("item {}", result.task + 1);
  const auto read = [&](std::size_t input, std::int64_t offset, std::int64_t size) {
    return read_piece(reader, order.inputs[input].slice(offset, size));
  };
  return run::item_at(args, result.task, read).label;
}

RunCollector::RunCollector(client::Order order, std::int64_t round, PieceReader& reader,
                           run::OutputFolder& folder, Sinks sinks)
    : order_(std::move(order)),
      args_(wire::from_value<run::Args>(order_.args)),
      round_(round),
      reader_(reader),
      folder_(folder),
      sinks_(std::move(sinks)) {}

void RunCollector::add(const client::Part& part) {
  for (client::Result& result : wire::from_value<std::vector<client::Result>>(part.value)) {
    if (result.failure.empty() || part.round >= round_) {
      early_[result.task] = std::move(result);
    } else if (result.outputs.size() > run::kFirstFileOutput) {
      // A retry has superseded this result.
      failed_bundles_.emplace(
          result.task,
          std::vector(result.outputs.begin() + run::kFirstFileOutput, result.outputs.end()));
    }
  }
  std::vector<client::Result> ready;
  for (; early_.contains(next_); ++next_)
    ready.push_back(std::move(early_.extract(next_).mapped()));
  deliver(ready);
}

bool RunCollector::finish() {
  std::vector<client::Result> rest;
  for (auto& [item, result] : std::exchange(early_, {})) rest.push_back(std::move(result));
  deliver(rest);
  if (!failures_.empty()) {
    sinks_.say(
        fmt::format("{} of {} failed:", failures_.size(), wire::plural(args_.count, "item")));
    for (const std::string& failure : failures_) sinks_.say(failure);
  }
  if (const std::int64_t unrun = args_.count - next_ - std::ssize(rest); unrun > 0) {
    sinks_.say(fmt::format("{} of {} did not run", unrun, wire::plural(args_.count, "item")));
  }
  return all_placed_;
}

void RunCollector::deliver(const std::vector<client::Result>& results) {
  // All the pieces are read in one go, so that the next are on their way while one is written.
  std::vector<wire::Piece> pieces;
  std::vector<std::pair<const client::Result*, std::size_t>> owners;
  for (const client::Result& result : results) {
    for (std::size_t output = 0; output < std::max(result.outputs.size(), run::kFirstFileOutput);
         ++output) {
      pieces.push_back(output < result.outputs.size() ? result.outputs[output] : wire::Piece());
      owners.emplace_back(&result, output);
    }
  }
  reader_.read(pieces, [&](std::size_t index, const wire::Content& content) {
    deliver(*owners[index].first, owners[index].second, content);
  });
}

void RunCollector::deliver(const client::Result& result, std::size_t output,
                           const wire::Content& content) {
  if (output == run::kStdout) return print_stdout(content);
  if (output == run::kStderr) {
    content.read_chunks(sinks_.err);
    if (!result.value.is_nil()) {
      const auto ran = wire::from_value<run::Ran>(result.value);
      for (const std::string& note : ran.notes) sinks_.say(fmt::format("{}: {}", ran.label, note));
    }
    if (result.failure.empty()) return;
    const std::size_t first_line =
        std::min(result.failure.find('\n'), result.failure.size() - 1) + 1;
    failures_.push_back(
        fmt::format("  {} (on {}) {}{}", label_of(result, order_, reader_), result.device,
                    result.failure.substr(0, result.failure.find('\n')),
                    indented(result.failure.substr(first_line) + tail_of(content))));
    return;
  }
  if (output == run::kFirstFileOutput) listing_ = run::read_listing(content.read());
  for (const run::BundleEntry& entry : listing_) {
    if (entry.piece == output - run::kFirstFileOutput && !entry.folder)
      place(result, entry, content);
  }
}

void RunCollector::print_stdout(const wire::Content& content) {
  if (content.size == 0) return;
  bool skipping = args_.header_once && std::exchange(header_printed_, true);
  content.read_chunks([&](std::string_view chunk) {
    if (skipping) {
      const std::size_t end = chunk.find('\n');
      skipping = end == std::string_view::npos;
      chunk.remove_prefix(skipping ? chunk.size() : end + 1);
    }
    sinks_.out(chunk);
  });
}

void RunCollector::place(const client::Result& result, const run::BundleEntry& entry,
                         const wire::Content& piece) {
  const std::string& name = entry.name.data;
  std::string problem;
  try {
    const auto placement = folder_.place(
        name, piece.slice(entry.offset, entry.size), entry.executable, result.task + 1,
        [&](const wire::File& file) { return left_by_failure(result.task, name, file); });
    if (placement.how != run::OutputFolder::Placed::renamed) return;
    problem = fmt::format("a different {} is already in {}, so this one is {}",
                          wire::printable(name), folder_.path(), wire::printable(placement.name));
  } catch (const wire::Error& error) {
    if (error.code() == wire::Code::interrupted) throw;
    problem = fmt::format("{} was not delivered: {}", wire::printable(name), error.what());
  }
  all_placed_ = false;
  sinks_.say(fmt::format("{}: {}", label_of(result, order_, reader_), problem));
}

bool RunCollector::left_by_failure(std::int64_t item, const std::string& name,
                                   const wire::File& file) {
  bool same = false;
  for (auto [next, end] = failed_bundles_.equal_range(item); next != end && !same; ++next) {
    const std::vector<wire::Piece>& bundle = next->second;
    for (const run::BundleEntry& entry : run::read_listing(read_piece(reader_, bundle.front()))) {
      if (entry.name.data != name || entry.size != file.size() || entry.piece >= bundle.size())
        continue;
      reader_.read(std::array{bundle[entry.piece].slice(entry.offset, entry.size)},
                   [&](std::size_t /*index*/, const wire::Content& old) {
                     same = run::same_bytes(file, old);
                   });
    }
  }
  return same;
}

}  // namespace skep::jobs
