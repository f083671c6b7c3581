#include "jobs/custom_front/front.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <set>

#include "client/job_tuples.hpp"
#include "jobs/custom.hpp"
#include "wire/codec.hpp"
#include "wire/expected.hpp"
#include "wire/file.hpp"
#include "wire/json.hpp"

namespace skep::jobs::custom {
namespace {

/// They travel with every task.
constexpr std::size_t kLargestArguments = 64 << 10;
constexpr std::size_t kMostFiles = 256;

}  // namespace

Draft draft(const std::string& kind, wire::Value args, const std::vector<std::string>& files,
            const client::Terms& terms) {
  client::require_plain_name("a kind's name", kind);
  if (client::is_built_in(kind))
    throw wire::BadInput(fmt::format("{0} is built in; post it with `skep {0}`", kind));
  if (terms.needs.guests)
    throw wire::BadInput("only built-in kinds can check a guest's results, so leave out --guests");
  if (args.is_nil()) args = wire::Map();
  if (args.type() != wire::Type::map)
    throw wire::BadInput("a job's arguments are a struct, or a map");
  if (wire::checked_size({args}) > kLargestArguments)
    throw wire::BadInput(
        fmt::format("the arguments are larger than {}; send the data as an input file",
                    wire::format_size(kLargestArguments)));
  if (files.size() > kMostFiles)
    throw wire::BadInput(fmt::format("a job has at most {} input files", kMostFiles));

  Draft made{.kind = kind, .title = kind};
  for (const auto& [name, value] : args.as<wire::Map>())
    made.title += fmt::format(" {}={}", wire::printable(name), wire::to_json(value));
  made.args = std::move(args);
  for (const std::string& path : files) {
    auto file = wire::attempt([&] { return wire::File::open(path); });
    if (!file) throw wire::BadInput(file.error().what());
    if (!std::filesystem::is_regular_file(path))
      throw wire::BadInput(wire::printable(path) + " is not an ordinary file");
    made.inputs.push_back(wire::Content::of_input(*file));
  }
  return made;
}

void require_a_device_with(const client::Client& client, const std::string& kind) {
  std::set<std::string> known;
  for (const client::Device& device : client.devices())
    known.insert(device.kinds.begin(), device.kinds.end());
  if (known.contains(kind)) return;
  throw wire::BadInput(fmt::format(
      "no device has the kind '{}'; give its program to one with --kernel. The grid has {}",
      wire::printable(kind), known.empty() ? "none" : fmt::to_string(fmt::join(known, ", "))));
}

bool is_raw(const client::Part& answer) { return wire::from_value<Answer>(answer.value).raw; }

void print_answer(const client::Part& answer, PieceReader& reader, const TextSink& sink) {
  reader.read(answer.pieces, [&](std::size_t /*index*/, const wire::Content& data) {
    is_raw(answer) ? data.read_chunks(sink) : sink(wire::to_json(wire::decode(data.read())) + "\n");
  });
}

}  // namespace skep::jobs::custom
