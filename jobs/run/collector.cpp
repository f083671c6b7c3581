#include "jobs/run/collector.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/codec.hpp"
#include "wire/expected.hpp"

namespace skep::jobs {
namespace {

/// How much of the spool is in memory at a time.
constexpr std::size_t kSpooledBytesAtOnce = 1 << 20;
/// Of the files that are moved out of the way, this many are named.
constexpr std::int64_t kMostSetAsideNamed = 5;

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
      sinks_(std::move(sinks)),
      unmatched_(args_.collect) {}

void RunCollector::add(const client::Part& part) {
  auto results = wire::from_value<std::vector<client::Result>>(part.value);
  // A retry supersedes the failures of earlier rounds.
  std::erase_if(results, [&](const client::Result& result) {
    return !result.failure.empty() && part.round < round_;
  });
  std::ranges::sort(results, {}, &client::Result::task);
  received_ += std::ssize(results);
  write_files(results);
  std::vector<client::Result> ready;
  for (client::Result& result : results) {
    result.outputs.resize(run::kFirstFileOutput);
    if (result.task == next_) {
      ready.push_back(std::move(result));
      ++next_;
    } else {
      early_.put(result.task, wire::encode(wire::to_value(result)));
    }
  }
  print(ready);
  print_spooled(false);
}

bool RunCollector::finish() {
  print_spooled(true);
  if (set_aside_ > kMostSetAsideNamed) {
    sinks_.say(fmt::format("in all, {} that were in the way are kept in {}/{}",
                           wire::plural(set_aside_, "file"), folder_.path(), run::kReplacedFolder));
  }
  for (const wire::Bytes& pattern : received_ > 0 ? unmatched_ : decltype(unmatched_)())
    complain(fmt::format("--collect '{}' matched nothing that a task made or changed",
                         wire::printable(pattern.data)));
  if (failure_count_ > 0)
    sinks_.say(fmt::format("{} of {} failed:", failure_count_, wire::plural(args_.count, "item")));
  for (std::int64_t failure = 0; failure < failure_count_; ++failure)
    sinks_.say(failures_.get(failure));
  if (const std::int64_t unrun = args_.count - received_; unrun > 0) {
    sinks_.say(fmt::format("{} of {} did not run", unrun, wire::plural(args_.count, "item")));
  }
  return all_placed_;
}

void RunCollector::write_files(const std::vector<client::Result>& results) {
  // All the pieces are read in one go, so that the next are on their way while one is written.
  std::vector<wire::Piece> pieces;
  std::vector<std::pair<const client::Result*, std::size_t>> owners;
  for (const client::Result& result : results) {
    for (std::size_t output = run::kFirstFileOutput; output < result.outputs.size(); ++output) {
      pieces.push_back(result.outputs[output]);
      owners.emplace_back(&result, output - run::kFirstFileOutput);
    }
  }
  std::vector<run::BundleEntry> listing;
  reader_.read(pieces, [&](std::size_t index, const wire::Content& content) {
    const auto [result, piece] = owners[index];
    if (piece == 0) listing = run::read_listing(content.read());
    for (const run::BundleEntry& entry : listing) {
      if (entry.piece == piece) place(*result, entry, content);
    }
  });
}

void RunCollector::print_spooled(bool past_gaps) {
  for (bool more = true; more;) {
    std::vector<client::Result> ready;
    for (std::size_t bytes = 0; bytes < kSpooledBytesAtOnce;) {
      const std::optional<std::int64_t> item = early_.first_from(next_);
      more = item && (past_gaps || *item == next_);
      if (!more) break;
      const std::string record = early_.get(*item);
      bytes += record.size() + sizeof(client::Result);
      ready.push_back(wire::from_value<client::Result>(wire::decode(record)));
      next_ = *item + 1;
    }
    print(ready);
  }
}

void RunCollector::print(const std::vector<client::Result>& results) {
  std::vector<wire::Piece> pieces;
  for (const client::Result& result : results)
    pieces.insert(pieces.end(), result.outputs.begin(), result.outputs.end());
  reader_.read(pieces, [&](std::size_t index, const wire::Content& content) {
    if (index % run::kFirstFileOutput == run::kStdout) return print_stdout(content);
    print_stderr(results[index / run::kFirstFileOutput], content);
  });
}

void RunCollector::print_stderr(const client::Result& result, const wire::Content& content) {
  content.read_chunks(sinks_.err);
  if (!result.value.is_nil()) {
    const auto ran = wire::from_value<run::Ran>(result.value);
    for (const std::string& note : ran.notes) sinks_.say(fmt::format("{}: {}", ran.label, note));
  }
  if (result.failure.empty()) return;
  const std::size_t first_line = std::min(result.failure.find('\n'), result.failure.size() - 1) + 1;
  failures_.put(failure_count_++,
                fmt::format("  {} (on {}) {}{}", label_of(result, order_, reader_), result.device,
                            result.failure.substr(0, result.failure.find('\n')),
                            indented(result.failure.substr(first_line) + tail_of(content))));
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
  std::erase_if(unmatched_,
                [&](const wire::Bytes& pattern) { return run::matches_glob(pattern.data, name); });
  auto placement = wire::attempt([&] {
    if (entry.folder) return folder_.make_folder(name, result.task + 1);
    return folder_.place({name, piece.slice(entry.offset, entry.size), entry.executable,
                          result.task + 1, !result.failure.empty(), entry.owner_only});
  });
  if (!placement) {
    const std::string loss =
        fmt::format("{}: {} was not delivered: {}", label_of(result, order_, reader_),
                    wire::printable(name), placement.error().what());
    if (first_loss_.empty()) first_loss_ = loss;
    return complain(loss);
  }
  for (const std::string& kept : placement->set_aside) {
    if (++set_aside_ <= kMostSetAsideNamed)
      sinks_.say(fmt::format("{} has come back; what was in its place is kept as {}/{}",
                             wire::printable(name), folder_.path(), wire::printable(kept)));
  }
  if (const auto& clash = placement->clash) {
    complain(fmt::format("{}: another item made a different {}, so this one is {}",
                         label_of(client::Result{.task = clash->item - 1}, order_, reader_),
                         wire::printable(name), wire::printable(clash->given_name)));
  }
}

void RunCollector::complain(const std::string& problem) {
  all_placed_ = false;
  sinks_.say(problem);
}

}  // namespace skep::jobs
