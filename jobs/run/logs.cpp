#include "jobs/run/logs.hpp"

#include <fmt/core.h>

#include "jobs/run/collector.hpp"

namespace skep::jobs {

void RunLogs::print(const std::string& label, std::string_view text, bool& mid_line) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (!mid_line) lines += label + " | ";
    lines += line;
    mid_line = !line.ends_with('\n');
    text.remove_prefix(line.size());
  }
  sink_(lines);
}

void RunLogs::remark(const std::string& label, std::string_view text) {
  for (const std::string& line : wire::split(text, '\n')) {
    sink_(fmt::format("{} : {}\n", label, wire::printable(line)));
  }
}

void RunLogs::add(const client::Part& part) {
  for (const client::Result& result : wire::from_value<std::vector<client::Result>>(part.value))
    add(result);
}

void RunLogs::add(const client::Result& result) {
  const std::string label = label_of(result, order_, reader_);
  if (result.failure.empty()) succeeded_.insert(result.task);
  print_rest(result.task, result.device, label, result.outputs);
  remark(label,
         fmt::format("on {}, {}", result.device, result.failure.empty() ? "done" : result.failure));
}

void RunLogs::print_rest(std::int64_t task, const std::string& device, const std::string& label,
                         const std::vector<wire::Piece>& streams) {
  const auto running = running_.extract(task);
  const Shown shown = running && running.mapped().device == device ? running.mapped() : Shown();
  std::vector<wire::Piece> rest;
  for (std::size_t stream = 0; stream < std::min(streams.size(), shown.bytes.size()); ++stream) {
    const wire::Piece& whole = streams[stream];
    const std::int64_t skip = std::min(shown.bytes[stream], whole.size);
    rest.push_back(whole.slice(skip, whole.size - skip));
  }
  reader_.read(rest, [&](std::size_t /*stream*/, const wire::Content& content) {
    bool mid_line = false;
    content.read_chunks([&](std::string_view chunk) { print(label, chunk, mid_line); });
    if (mid_line) sink_("\n");
  });
}

void RunLogs::add_news(std::int64_t task, const std::string& device, const wire::Value& news,
                       const std::vector<wire::Piece>& streams) {
  if (succeeded_.contains(task)) return;
  const auto live = wire::from_value<run::Live>(news);
  if (!streams.empty()) {
    print_rest(task, device, live.label, streams);
    return remark(live.label, fmt::format("on {}, stopped with its job", device));
  }
  Shown& shown = running_[task];
  for (std::size_t stream = 0; stream < std::min(live.streams.size(), shown.bytes.size());
       ++stream) {
    const run::Tail& tail = live.streams[stream];
    if (shown.device != device || tail.end < shown.bytes[stream]) {
      if (!shown.device.empty()) remark(live.label, fmt::format("started again on {}", device));
      shown = {device};
    }
    const std::int64_t start = tail.end - std::ssize(tail.text.data);
    std::int64_t& position = shown.bytes[stream];
    if (position < start) {
      remark(live.label, fmt::format("{} passed too fast to show; the finished task has it all",
                                     wire::format_size(start - position)));
      position = start;
    }
    // A line that is still being written waits for the next news.
    std::string_view fresh =
        std::string_view(tail.text.data).substr(static_cast<std::size_t>(position - start));
    fresh = fresh.substr(0, fresh.rfind('\n') + 1);
    bool mid_line = false;
    print(live.label, fresh, mid_line);
    position += std::ssize(fresh);
  }
}

}  // namespace skep::jobs
