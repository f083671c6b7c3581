#include "jobs/desk/job_files.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "client/connection.hpp"
#include "client/job_status.hpp"
#include "client/job_tuples.hpp"
#include "jobs/arrays/blocks.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/arrays/peaks.hpp"
#include "jobs/custom_front/front.hpp"
#include "jobs/desk/run_files.hpp"
#include "jobs/factor/printer.hpp"
#include "jobs/run/bundle.hpp"
#include "wire/limits.hpp"

namespace skep::jobs::desk {

std::optional<client::JobStatus> away_job(const client::Client& client, const std::string& id) {
  client::Connection& connection = connection_of(client);
  const auto entry = id.size() > wire::limits::kNameBytes
                         ? std::nullopt
                         : connection.find(connection.root(), client::kJobsSpace, id);
  const auto forward = entry ? client::body_of<client::Forward>(entry->tuple) : std::nullopt;
  if (!forward ||
      std::ranges::count(connection.online(), forward->server, &client::Presence::server) > 0)
    return std::nullopt;
  return client::status_of(id, *forward, entry->age);
}

client::Job existing_job(const client::Client& client, const std::string& id) {
  if (away_job(client, id))
    throw wire::Error(wire::Code::conflict,
                      fmt::format("the server that holds job {} is offline", id));
  try {
    return client.job(id);
  } catch (const wire::BadInput& cause) {
    throw NotFound(cause.what());
  }
}

wire::File create_within(const std::string& folder, const std::string& name) {
  std::string path = folder;
  for (const std::string& part : run::safe_parts(name)) {
    wire::make_folders(path);
    path += "/" + part;
  }
  return wire::File::create(path);
}

JobFiles::JobFiles(client::Client client, const std::string& id)
    : client_(std::move(client)),
      job_(existing_job(client_, id)),
      status_(job_.status()),
      order_(job_.order()) {}

std::vector<std::string> JobFiles::inputs() const {
  if (order_.kind == factor::kKind) return {"input.txt"};
  if (order_.kind == kFftKind) return {"input.npy"};
  if (order_.kind == kMatmulKind) return {"a.npy", "b.npy"};
  if (order_.kind == client::kCommandKind) return {"logs.txt"};
  std::vector<std::string> names;
  while (names.size() < order_.inputs.size())
    names.push_back(fmt::format("input.{}", names.size() + 1));
  return names;
}

std::vector<std::string> JobFiles::answers() const {
  if (order_.kind == factor::kKind) return {"answer.txt"};
  if (order_.kind == kFftKind) return {"answer.npy", "answer.csv", "answer.mtx", "spectrum.svg"};
  if (order_.kind == kMatmulKind) return {"answer.npy", "answer.csv", "answer.mtx"};
  if (order_.kind == client::kCommandKind) return {"answer.zip", "stdout.txt"};
  return {"answer"};
}

bool JobFiles::has_answer() const {
  // Lines and items are of use by themselves, and part of an array is not.
  const bool piecemeal = order_.kind == factor::kKind || order_.kind == client::kCommandKind;
  return piecemeal ? is_final(status_.state) : status_.state == client::JobState::done;
}

std::vector<std::string> JobFiles::list() const {
  std::vector<std::string> names = has_answer() ? answers() : std::vector<std::string>();
  for (std::string& name : inputs()) names.push_back(std::move(name));
  return names;
}

std::string JobFiles::find(const std::string& path) const {
  const auto is_meant = [&](const std::string& name) {
    return name == path || name.starts_with(path + ".");
  };
  const std::vector<std::string> now = list();
  if (const auto found = std::ranges::find_if(now, is_meant); found != now.end()) return *found;
  if (std::ranges::any_of(answers(), is_meant)) {
    throw wire::Error(wire::Code::conflict, fmt::format("job {} is {}, so it has no answer",
                                                        status_.id, wire::name_of(status_.state)));
  }
  throw NotFound(fmt::format("job {} has no {}; it has {}", status_.id, wire::printable(path),
                             fmt::join(now, ", ")));
}

Made JobFiles::make(const std::string& path, const std::string& folder) {
  if (path.empty()) return make("answer", folder);
  if (order_.kind == client::kCommandKind) {
    if (path.starts_with("input") || path.starts_with("item/") || path.starts_with("answer/"))
      return {make_run_file(*this, path, folder)};
    const std::string name = find(path);
    return {make_run_file(*this, path == "answer" ? path : name, folder)};
  }
  const std::string name = find(path);
  const wire::File file = create_within(folder, status_.id + "-" + name);
  Made made{file.path()};
  if (!client::is_built_in(order_.kind) && name != "answer") {
    copy({&order_.inputs.at(std::stoul(name.substr(name.find('.') + 1)) - 1), 1}, file);
  } else if (name == "input.txt") {
    copy(order_.inputs, file);
  } else if (name == "input.npy") {
    made.rate = write_signal(file, folder);
  } else if (name == "a.npy" || name == "b.npy") {
    write_operand(name == "a.npy", file);
  } else {
    write_answer(name, file);
  }
  return made;
}

void JobFiles::write_answer(const std::string& name, const wire::File& file) {
  if (order_.kind == factor::kKind)
    return print_factors([&](std::string_view text) { file.write(text); });
  if (!client::is_built_in(order_.kind))
    return custom::print_answer(parts().at(0), *this,
                                [&](std::string_view data) { file.write(data); });
  if (name == "spectrum.svg") return file.write(plot_spectrum(order_.args, parts()));
  (order_.kind == kFftKind ? write_fft : write_matmul)(order_.args, parts(), *this,
                                                       formats::output_format(name), file);
}

std::optional<double> JobFiles::write_signal(const wire::File& file, const std::string& folder) {
  const auto args = wire::from_value<FftArgs>(order_.args);
  const Transform& shape = args.transform;
  formats::Layout layout{shape.element, shape.length, shape.signals, shape.signals == 1};
  if (!layout.is_vector && !shape.interleaved) std::swap(layout.rows, layout.columns);
  file.write(formats::npy_header(layout));
  if (!shape.interleaved) {
    copy(order_.inputs, file);
    return args.rate;
  }
  // The job holds one signal after another, and the user gave a column for each.
  const wire::TempFolder scratch(folder);
  const wire::File rows = wire::File::create(scratch / "rows");
  copy(order_.inputs, rows);
  transposed({.element = shape.element,
              .rows = shape.signals,
              .columns = shape.length,
              .data = wire::Content::of_file(rows.path(), 0, rows.size())},
             scratch.path())
      .copy_to(file);
  return args.rate;
}

void JobFiles::write_operand(bool first, const wire::File& file) {
  const auto args = wire::from_value<MatmulArgs>(order_.args);
  const formats::Layout a = args.a_is_vector
                                ? formats::Layout{args.a_element, args.inner, 1, true}
                                : formats::Layout{args.a_element, args.rows, args.inner};
  const formats::Layout b{args.b_element, args.inner, args.columns, args.b_is_vector};
  const auto bytes = [](const formats::Layout& one) {
    return one.rows * one.columns * size_of(one.element);
  };
  std::vector<wire::Piece> slices;
  Blocks(order_.inputs).slice(first ? 0 : bytes(a), bytes(first ? a : b), slices);
  file.write(formats::npy_header(first ? a : b));
  copy(slices, file);
}

void JobFiles::visit(const std::function<void(const client::Part&)>& visitor) const {
  job_.follow({.part = visitor, .until_end = false});
}

std::vector<client::Part> JobFiles::parts() const {
  std::vector<client::Part> all;
  visit([&](const client::Part& part) { all.push_back(part); });
  return all;
}

void JobFiles::print_factors(const TextSink& sink) {
  FactorPrinter printer(*this, sink);
  visit([&](const client::Part& part) { printer.add(part); });
  if (status_.state != client::JobState::done) printer.finish(&order_);
}

std::string JobFiles::read(const wire::Piece& piece) {
  std::string data;
  read({&piece, 1},
       [&](std::size_t /*index*/, const wire::Content& content) { data = content.read(); });
  return data;
}

void JobFiles::copy(std::span<const wire::Piece> pieces, const wire::File& file) {
  read(pieces, [&](std::size_t /*index*/, const wire::Content& content) { content.copy_to(file); });
}

void JobFiles::read(std::span<const wire::Piece> pieces, const Visitor& visitor) {
  client_.read(pieces, visitor);
}

}  // namespace skep::jobs::desk
