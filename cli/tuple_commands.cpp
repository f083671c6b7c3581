#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/minder.hpp"
#include "cli/signals.hpp"
#include "cli/tuple_text.hpp"
#include "wire/file.hpp"
#include "wire/json.hpp"
#include "wire/process.hpp"

namespace skep::cli {
namespace {

/// What every tuple command takes.
struct TupleOptions {
  Command::Words words;
  std::optional<wire::Tuple> literal;
  std::string space_name = "default";
  Connector connector;

  void declare(const Command& command, const std::string& help,
               Command::Words* after_dashes = nullptr) {
    command.arguments("FIELD", help, words, after_dashes);
    command.option("--tuple", "JSON_ARRAY", "All the fields, literally, as they are printed",
                   [this](const std::string& text) { literal = tuple_from_json(text); });
    command.option("--space", "NAME", "The space to use (default: default)", space_name);
    connector.declare(command);
  }

  client::Space space() {
    if (literal && !words.empty()) throw wire::BadInput("give either fields or --tuple, not both");
    return connector.connect().space(space_name);
  }
};

struct Query : TupleOptions {
  bool json = false;

  void declare(const Command& command, Command::Words* after_dashes = nullptr) {
    TupleOptions::declare(command,
                          "A value (JSON, or else a string), _ for anything, or a type: :int "
                          ":float :string :bool :bytes",
                          after_dashes);
    command.flag("--json", "Print one JSON value", json);
  }

  /// With no fields it matches every tuple.
  [[nodiscard]] wire::Template pattern() const {
    return literal ? wire::Template(literal->begin(), literal->end()) : template_from_words(words);
  }
};

struct WaitingQuery : Query {
  client::Timeout timeout;

  void declare(const Command& command, Command::Words* after_dashes = nullptr) {
    Query::declare(command, after_dashes);
    command.option("--timeout", "DURATION", "Stop waiting after this long; 0 does not wait",
                   [this](const std::string& text) { timeout = wire::parse_duration(text); });
  }

  [[nodiscard]] wire::Template required_pattern() const {
    if (!literal && words.empty()) throw wire::BadInput("give a template, such as: temp _ :float");
    return pattern();
  }
};

Exit print_match(const std::optional<wire::Tuple>& tuple) {
  if (tuple) print_json(*tuple);
  return tuple ? Exit::success : Exit::failure;
}

struct OutCommand : TupleOptions {
  std::optional<wire::Duration> ttl;

  void declare(const Command& command) {
    TupleOptions::declare(
        command, "JSON, or else a string. A lone - reads one JSON array a line from stdin");
    command.option("--ttl", "DURATION", "Remove the tuple after this long",
                   [this](const std::string& text) { ttl = wire::parse_duration(text); });
  }

  Exit run() {
    if (words == Command::Words{"-"}) return from_stdin(space());
    const wire::Tuple tuple = literal ? *literal : tuple_from_words(words);
    space().out(tuple, ttl);
    return Exit::success;
  }

  /// Writes what has arrived before waiting for more, so that it also serves a slow stream.
  [[nodiscard]] Exit from_stdin(const client::Space& target) const {
    Exit exit = Exit::success;
    std::int64_t number = 0;
    std::string pending;
    const auto take_lines = [&](std::string_view chunk) {
      pending += chunk;
      std::vector<wire::Tuple> tuples;
      std::size_t start = 0;
      for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos;
           start = end + 1) {
        const std::string_view line = std::string_view(pending).substr(start, end - start);
        ++number;
        try {
          if (line.find_first_not_of(" \t\r") != std::string::npos)
            tuples.push_back(tuple_from_json(line));
        } catch (const wire::BadInput& cause) {
          say(fmt::format("stdin, line {}, was not written: {}", number, cause.what()));
          exit = Exit::bad_input;
        }
      }
      pending.erase(0, start);
      target.out_all(std::move(tuples), ttl);
    };
    wire::File(dup(STDIN_FILENO), "the standard input").read_chunks(take_lines);
    take_lines("\n");
    return exit;
  }
};

struct InCommand : WaitingQuery {
  Exit run() {
    const wire::Template wanted = required_pattern();
    const client::Space source = space();
    const std::optional<wire::Tuple> tuple = source.in(wanted, timeout);
    try {
      return print_match(tuple);
    } catch (...) {
      source.out(tuple.value());  // Its reader has gone, or its disk is full.
      throw;
    }
  }
};

struct RdCommand : WaitingQuery {
  Exit run() {
    const wire::Template wanted = required_pattern();
    return print_match(space().rd(wanted, timeout));
  }
};

struct CountCommand : Query {
  Exit run() {
    const wire::Template wanted = pattern();
    print_json(space().count(wanted));
    return Exit::success;
  }
};

struct ListCommand : Query {
  Exit run() {
    constexpr std::size_t kBufferBytes = 64 << 10;
    const wire::Template wanted = pattern();
    std::string text = json ? "[" : "";
    std::string_view separator;
    space().list(wanted, [&](const wire::Tuple& tuple) {
      text += json ? std::string(std::exchange(separator, ",")) + wire::to_json(tuple)
                   : wire::to_json(tuple) + "\n";
      if (text.size() > kBufferBytes) print_out(std::exchange(text, ""));
      return true;
    });
    print_out(json ? text + "]\n" : text);
    return Exit::success;
  }
};

struct WatchCommand : WaitingQuery {
  Exit run() {
    const wire::Template wanted = pattern();
    space().watch(
        wanted, [](const wire::Tuple& tuple) { return print_match(tuple) == Exit::success; },
        timeout,
        [] { say("there was a gap: tuples that were written and taken during it are not shown"); });
    return Exit::success;
  }
};

struct ClaimCommand : WaitingQuery {
  Command::Words command_line;

  void declare(const Command& command) { WaitingQuery::declare(command, &command_line); }

  Exit run() {
    if (command_line.empty())
      throw wire::BadInput("give the command after --, as in: job _ -- ./handle");
    const wire::Template wanted = required_pattern();
    std::optional<client::Claim> claim = space().claim(wanted, timeout);
    if (!claim) return Exit::failure;

    // A file, so that a command which never reads its input blocks nothing.
    const wire::File input(memfd_create("tuple", MFD_CLOEXEC), "the command's input");
    input.write_at(0, wire::to_json(claim->tuple()) + "\n");
    std::optional<MindedCommand> child;
    try {
      child.emplace(command_line, input);
    } catch (const std::system_error& error) {
      claim->release();
      throw wire::BadInput(fmt::format("cannot run {}: {}", command_line.front(), error.what()));
    }
    auto relay = react_to_signal([&child](int signal) { child->signal(signal); });
    const int status = child->wait();
    relay = nullptr;
    // A command that was told to stop may exit 0 with its work half done.
    if (signal_received() != 0) {
      claim->release();
    } else if (status != 0) {
      claim->fail();
      say(fmt::format("{} {}, so the tuple is back", command_line.front(),
                      wire::describe_exit(status)));
    } else if (claim->complete()) {
      return Exit::success;
    } else {
      say("the claim lapsed before the command ended, so the tuple may be handled again");
    }
    return Exit::unhandled;
  }
};

}  // namespace

void add_tuple_commands(const Command& program) {
  const Command tuple =
      program.add("tuple", "Write, read and take tuples",
                  "skep tuple out temp kitchen 21.5\nskep tuple in temp _ :float");
  add_command<OutCommand>(
      tuple, "out", "Write a tuple",
      "skep tuple out temp kitchen 21.5 --ttl 1h\nskep tuple out - < tuples.jsonl");
  add_command<InCommand>(tuple, "in", "Take the oldest match, waiting for one",
                         "skep tuple in temp _ :float --timeout 5s");
  add_command<RdCommand>(tuple, "rd", "Copy the oldest match, waiting for one",
                         "skep tuple rd temp kitchen _");
  add_command<CountCommand>(tuple, "count", "Count the matches, or all tuples",
                            "skep tuple count temp _ _");
  add_command<ListCommand>(tuple, "list", "Print the matches, or all tuples, oldest first",
                           "skep tuple list temp _ _");
  add_command<WatchCommand>(tuple, "watch",
                            "Print the matches, and then each new one as it is written",
                            "skep tuple watch temp _ _");
  add_command<ClaimCommand>(
      tuple, "claim",
      "Give a match on stdin to the command after --, and remove it only if that succeeds",
      "skep tuple claim print :string -- ./print-it");
}

}  // namespace skep::cli
