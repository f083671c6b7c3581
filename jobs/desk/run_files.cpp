#include "jobs/desk/run_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "formats/zip.hpp"
#include "jobs/run/collector.hpp"
#include "jobs/run/logs.hpp"

namespace skep::jobs::desk {
namespace {

std::string write_file(JobFiles& job, const wire::Piece& data, bool executable,
                       const std::string& folder, const std::string& name) {
  const wire::File file = create_within(folder, name);
  job.copy({&data, 1}, file);
  if (executable) fchmod(file.descriptor(), 0700);
  return file.path();
}

std::string last_part(const std::string& name) { return name.substr(name.rfind('/') + 1); }

/// Does what `skep result` would in an empty folder, and gives its messages.
std::string collect(JobFiles& job, const std::string& folder, const TextSink& out) {
  wire::make_folders(folder);
  run::OutputFolder files(folder);
  std::string messages;
  RunCollector collector(job.order(), job.status().round, job, files,
                         {out, [](std::string_view /*stderr*/) {},
                          [&](std::string_view line) { messages += std::string(line) + "\n"; }});
  job.visit([&](const client::Part& part) { collector.add(part); });
  collector.finish();
  if (!collector.first_loss().empty())
    throw wire::Error(wire::Code::failed, collector.first_loss());
  return messages;
}

std::string make_archive(JobFiles& job, const std::string& folder) {
  const wire::TempFolder tree(folder);
  const wire::File out = wire::File::create(tree / "stdout.txt");
  const std::string messages =
      collect(job, tree / "files", [&](std::string_view text) { out.write(text); });
  if (!messages.empty()) wire::File::create(tree / "messages.txt").write(messages);
  std::string archive = fmt::format("{}/{}-answer.zip", folder, job.status().id);
  formats::write_zip(tree.path(), archive);
  return archive;
}

/// Of the first item that made a file of that name, or else of one item, from 1.
std::optional<std::string> make_output(JobFiles& job, std::optional<std::int64_t> item,
                                       const std::string& name, const std::string& folder) {
  std::optional<std::pair<client::Result, run::BundleEntry>> best;
  visit_items(job, [&](client::Result& result) {
    if (item ? result.task + 1 != *item : best && best->first.task < result.task) return;
    for (const run::BundleEntry& entry : files_of(job, result)) {
      if (entry.name.data == name) best.emplace(result, entry);
    }
  });
  if (!best) return std::nullopt;
  const auto& [result, entry] = *best;
  const wire::Piece& piece = result.outputs.at(run::kFirstFileOutput + entry.piece);
  return write_file(job, piece.slice(entry.offset, entry.size), entry.executable, folder,
                    last_part(name));
}

/// One of the files of `--each`, or with no name a folder of them all.
std::optional<std::string> make_input(JobFiles& job, const std::string& name,
                                      const std::string& folder) {
  const auto args = wire::from_value<run::Args>(job.order().args);
  if (args.items != run::ItemKind::files) return std::nullopt;
  const auto read = [&](std::size_t input, std::int64_t offset, std::int64_t size) {
    return job.read(job.order().inputs.at(input).slice(offset, size));
  };
  const std::string all = fmt::format("{}/{}-input", folder, job.status().id);
  for (std::int64_t index = 0; index < args.count; ++index) {
    const run::ItemFile file = run::item_at(args, index, read).file.value();
    if (name.empty()) write_file(job, file.data, file.executable, all, file.name.data);
    if (name == file.name.data)
      return write_file(job, file.data, file.executable, folder, last_part(name));
  }
  return name.empty() ? std::optional(all) : std::nullopt;
}

}  // namespace

std::string make_run_file(JobFiles& job, const std::string& path, const std::string& folder) {
  std::string own = fmt::format("{}/{}-{}", folder, job.status().id, path);
  if (path == "answer.zip") return make_archive(job, folder);
  if (path == "answer") {
    collect(job, own, [](std::string_view /*stdout*/) {});
    return own;
  }
  if (path == "stdout.txt" || path == "logs.txt") {
    const wire::File file = wire::File::create(own);
    const auto write = [&](std::string_view text) { file.write(text); };
    path == "logs.txt" ? print_logs(job, write)
                       : void(collect(job, wire::TempFolder(folder).path(), write));
    return own;
  }

  const std::vector<std::string> parts = wire::split(path, '/');
  const auto after = [&](std::size_t length) {
    return path.substr(std::min(length + 1, path.size()));
  };
  std::optional<std::string> made;
  if (parts[0] == "input") made = make_input(job, after(parts[0].size()), folder);
  if (parts[0] == "answer") made = make_output(job, {}, after(parts[0].size()), folder);
  if (parts[0] == "item" && parts.size() > 2) {
    made = make_output(job, wire::parse_integer(parts[1], 1, INT64_MAX),
                       after(parts[0].size() + 1 + parts[1].size()), folder);
  }
  if (!made)
    throw NotFound(fmt::format("job {} has no {}", job.status().id, wire::printable(path)));
  return *made;
}

void visit_items(JobFiles& job, const std::function<void(client::Result&)>& visitor) {
  job.visit([&](const client::Part& part) {
    for (client::Result& result : wire::from_value<std::vector<client::Result>>(part.value)) {
      // A retry supersedes the failures of earlier rounds.
      if (result.failure.empty() || part.round >= job.status().round) visitor(result);
    }
  });
}

std::vector<run::BundleEntry> files_of(JobFiles& job, const client::Result& result) {
  if (result.outputs.size() <= run::kFirstFileOutput) return {};
  std::vector<run::BundleEntry> entries =
      run::read_listing(job.read(result.outputs[run::kFirstFileOutput]));
  std::erase_if(entries, [](const run::BundleEntry& entry) { return entry.folder; });
  return entries;
}

void print_logs(JobFiles& job, const TextSink& sink) {
  RunLogs logs(job.order(), job, sink);
  job.job().follow({.part = [&](const client::Part& part) { logs.add(part); },
                    .news =
                        [&](const client::TaskNews& one) {
                          logs.add_news(one.task, one.device, one.news, one.logs);
                        },
                    .until_end = false});
}

}  // namespace skep::jobs::desk
