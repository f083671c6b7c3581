#include "jobs/run/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include <filesystem>
#include "formats/encoding.hpp"
#include "formats/lines.hpp"
#include "jobs/run/gather.hpp"
#include "jobs/run/items.hpp"
#include "jobs/run/substitution.hpp"
#include "wire/codec.hpp"
#include "wire/file.hpp"

namespace skep::jobs {
namespace {

using run::ItemKind;

/// Linux takes no longer argument or environment variable than 128 KiB.
constexpr std::size_t kLongestLine = 100 << 10;
constexpr std::size_t kFilesPerUpload = 512;

std::vector<wire::Bytes> as_bytes(const std::vector<std::string>& words) {
  std::vector<wire::Bytes> all;
  all.reserve(words.size());
  for (const std::string& word : words) all.push_back({word});
  return all;
}

[[noreturn]] void throw_too_many() {
  throw wire::BadInput(
      fmt::format("a job has at most {} items; split it into several", kMostItems));
}

/// Writes the two inputs that list the items, in bounded memory.
class ListWriter {
 public:
  explicit ListWriter(const std::string& scratch)
      : offsets_{wire::File::create(scratch + "/item-offsets")},
        records_{wire::File::create(scratch + "/items")} {
    offsets_.add(run::encode_offset(0));
  }

  void add(std::string_view record) {
    if (++count_ > kMostItems) throw_too_many();
    records_.add(record);
    offsets_.add(run::encode_offset(records_.size));
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  std::vector<wire::Content> finish() { return {offsets_.finish(), records_.finish()}; }

 private:
  struct Buffered {
    wire::File file;
    std::string buffer;
    std::int64_t size = 0;

    void add(std::string_view data) {
      size += std::ssize(data);
      buffer += data;
      if (buffer.size() >= 64 << 10) file.write(std::exchange(buffer, ""));
    }
    wire::Content finish() {
      file.write(std::exchange(buffer, ""));
      return wire::Content::of_file(file.path(), 0, size);
    }
  };

  Buffered offsets_;
  Buffered records_;
  std::int64_t count_ = 0;
};

/// Calls `take` with each run of bytes that a NUL ends, or the end of the file.
void for_each_null_ended(const formats::Source& source,
                         const std::function<void(std::string_view)>& take) {
  std::string pending;
  wire::Content::of_file(source.file.path(), 0, source.size)
      .read_chunks([&](std::string_view chunk) {
        for (std::size_t end = 0; (end = chunk.find('\0')) != std::string_view::npos;
             chunk.remove_prefix(end + 1))
          take(std::exchange(pending, {}).append(chunk.substr(0, end)));
        pending += chunk;
        // One that is this long is refused.
        if (pending.size() > kLongestLine) take(pending);
      });
  if (!pending.empty()) take(pending);
}

bool is_parameter_name(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
}

}  // namespace

std::int64_t parse_task_slots(const std::string& text) {
  return text == "all" ? 0 : wire::parse_integer(text, 1, 4096);
}

std::string uname_of(const std::string& arch) {
  return arch == "amd64"   ? "x86_64"
         : arch == "arm64" ? "aarch64"
         : arch == "armhf" ? "armv7l"
                           : arch;
}

RunBuilder::RunBuilder(const RunOptions& options, const std::string& scratch,
                       const std::string& base, std::set<std::string> named)
    : scratch_(scratch),
      args_{as_bytes(options.command), options.shell,       as_bytes(options.collect),
            options.task_timeout,      options.header_once, options.task_output},
      draft_{.kind = "run"} {
  if (options.command.empty() || options.command.front().empty()) {
    throw wire::BadInput(
        "give the command after --, as in: skep run --each *.wav -- sox {} {.}.flac");
  }
  if (options.shell && options.command.size() > 1) {
    throw wire::BadInput("--shell takes the command as one string; put it in single quotes");
  }
  if (options.item_sources() > 1)
    throw wire::BadInput("give only one of --each, --lines, --range and --param");
  if (options.null && options.lines.empty()) throw wire::BadInput("--null goes with --lines");
  if (options.item_sources() > 0 && !options.input.empty())
    throw wire::BadInput("only a job with no items can have a standard input");
  args_.items = !options.each.empty()     ? ItemKind::files
                : !options.lines.empty()  ? ItemKind::lines
                : !options.range.empty()  ? ItemKind::range
                : !options.params.empty() ? ItemKind::parameters
                                          : ItemKind::none;
  check_placeholders();
  const run::WalkRules rules{options.hidden, std::move(named), options.output};
  for (const std::string& word : options.command)
    draft_.title += (draft_.title.empty() ? "" : " ") + word;

  if (!options.each.empty()) {
    items_ = run::gather_items(options.each, rules, draft_.notes);
    for (run::LocalFile& item : items_) {
      if (!base.empty()) item.name = std::filesystem::path(item.path).lexically_relative(base);
    }
    if (items_.empty())
      throw wire::BadInput(draft_.notes.empty()
                               ? "--each: there are no files in those folders"
                               : "there is nothing to run; " + draft_.notes.back());
    args_.count = std::ssize(items_);
  }
  if (!options.lines.empty()) read_lines(options.lines, options.null);
  if (!options.range.empty()) read_range(options.range);
  if (!options.params.empty()) read_parameters(options.params);
  if (!options.input.empty()) read_input(options.input);
  sent_ = run::gather_sent(options.send, rules, draft_.notes);
  run::require_distinct_names(items_, sent_);
  // A script in which a placeholder cannot work is refused now, and not by every task.
  if (args_.shell)
    run::command_for(args_, {.values = std::vector<std::string>(args_.parameters.size())});
}

void RunBuilder::check_placeholders() {
  const auto mentions = [this](std::string_view text) {
    return std::ranges::any_of(args_.command, [&](const wire::Bytes& word) {
      return word.data.find(text) != std::string::npos;
    });
  };
  const auto is_colons = [this](const wire::Bytes& word) {
    return args_.shell ? word.data.find(" :::") != std::string::npos
                       : word.data == ":::" || word.data == "::::" || word.data == ":::+";
  };
  if (std::ranges::any_of(args_.command, is_colons) && !mentions("parallel")) {
    throw wire::BadInput(
        "::: is GNU parallel's spelling; items come before the --, as in: skep run --param x=a,b "
        "-- echo {}, or with --each or --lines");
  }
  const std::string placeholder = run::first_placeholder(args_);
  if (args_.items == ItemKind::none && !placeholder.empty()) {
    throw wire::BadInput(
        fmt::format("{} stands for an item, and there are none; give --each, --lines, --range or "
                    "--param before the --, or write {{{{}}}} for a literal {{}}",
                    placeholder));
  }
  if (args_.list_inputs() == 0 || !placeholder.empty() || mentions("SKEP_ITEM")) return;
  if (args_.shell)
    throw wire::BadInput("the script never uses its item; put {} or $SKEP_ITEM where that goes");
  args_.command.push_back({"{}"});
}

void RunBuilder::read_input(const std::string& path) {
  const formats::Source source = formats::open_source(path, scratch_);
  args_.has_stdin = source.size > 0;
  if (args_.has_stdin) draft_.inputs = {wire::Content::of_input(source.file)};
}

void RunBuilder::copy_sent_files() {
  for (run::LocalFile& file : sent_) file.pack = true;
}

void RunBuilder::read_range(const std::string& range) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 61;
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) throw wire::BadInput("--range is written like 1..100");
  const std::string from = range.substr(0, dots);
  args_.first = wire::parse_integer(from, -kLargest, kLargest);
  const std::int64_t last = wire::parse_integer(range.substr(dots + 2), -kLargest, kLargest);
  if (last < args_.first)
    throw wire::BadInput(fmt::format("--range {} is empty; put the lower end first", range));
  args_.count = last - args_.first + 1;
  args_.width = from.starts_with('0') ? std::ssize(from) : 0;
  if (args_.count > kMostItems) throw_too_many();
}

void RunBuilder::read_parameters(const std::vector<std::string>& params) {
  for (const std::string& param : params) {
    const std::string name = param.substr(0, param.find('='));
    if (!is_parameter_name(name) || name.size() + 1 >= param.size()) {
      throw wire::BadInput(fmt::format("--param is written like size=10,20,50, not '{}'", param));
    }
    if (std::ranges::count(args_.parameters, name, &run::Parameter::name) > 0) {
      throw wire::BadInput(
          fmt::format("--param {} is given twice; list its values with commas", name));
    }
    args_.parameters.push_back({name, as_bytes(wire::split(param.substr(name.size() + 1), ','))});
    args_.count *= std::ssize(args_.parameters.back().values);
    if (args_.count > kMostItems) throw_too_many();
  }
}

void RunBuilder::read_lines(const std::string& path, bool null) {
  const formats::Source raw = formats::open_source(path, scratch_);
  const auto encoding = null ? std::nullopt : formats::text_encoding(raw);
  const formats::Source source =
      formats::narrowed(raw, encoding.value_or(formats::Encoding()), scratch_);
  ListWriter list(scratch_);
  std::int64_t empty = 0;
  const auto add = [&](std::string_view line) {
    const std::int64_t number = list.count() + empty + 1;
    if (line.find('\0') != std::string_view::npos) {
      source.refuse(
          number,
          "it holds a NUL byte, which no argument can; if NULs separate the items, use --null");
    }
    if (line.size() > kLongestLine) {
      source.refuse(number,
                    "it is too long for an argument; pass large items as files, with --each");
    }
    line.empty() ? void(++empty) : list.add(line);
  };
  if (null) {
    for_each_null_ended(source, add);
  } else {
    for (formats::LineReader lines(source); lines.next();) add(lines.text());
  }
  raw.file.require_version(raw.version);
  if (list.count() == 0) source.refuse("it has no lines, so there is nothing to run");
  if (empty > 0)
    draft_.notes.push_back(
        source.note(fmt::format("left out {}", wire::plural(empty, "empty line"))));
  args_.count = list.count();
  draft_.inputs = list.finish();
}

std::int64_t RunBuilder::item_bytes() const {
  std::int64_t bytes = 0;
  for (const run::LocalFile& file : items_) bytes += file.size;
  return bytes;
}

Draft RunBuilder::finish(const Uploader& upload) {
  if (args_.items == ItemKind::files) {
    ListWriter list(scratch_);
    for (std::span<const run::LocalFile> rest = items_; !rest.empty();) {
      std::vector<wire::Content> contents;
      for (const run::LocalFile& file : rest.first(std::min(rest.size(), kFilesPerUpload))) {
        contents.push_back(file.content());
      }
      for (wire::Piece& piece : upload(std::move(contents))) {
        const run::ItemFile record{{rest.front().name},
                                   std::move(piece),
                                   rest.front().executable,
                                   rest.front().owner_only};
        list.add(wire::encode(wire::to_value(record)));
        rest = rest.subspan(1);
      }
    }
    draft_.inputs = list.finish();
  }
  if (!sent_.empty()) {
    for (wire::Content& content : run::make_bundle(sent_, scratch_ + "/sent")) {
      draft_.inputs.push_back(std::move(content));
    }
  }
  draft_.args = wire::to_value(args_);
  return std::move(draft_);
}

}  // namespace skep::jobs
