#include "tests/fuzz/targets.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "client/invitation.hpp"
#include "jobs/factor/expression.hpp"
#include "roles/chooser.hpp"
#include "web/job_form.hpp"
#include "wire/address.hpp"
#include "wire/codec.hpp"
#include "wire/json.hpp"

namespace skep::fuzz {
namespace {

bool accepts(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const wire::BadInput&) {
    return false;
  }
}

/// Also the other words that users type: addresses, durations, sizes and hours.
bool run_invitation(std::string_view input) {
  const auto read_code = [](std::string_view code) {
    std::optional<client::Invitation> read;
    if (!accepts([&] { read = client::Invitation::parse(code); })) return false;
    const client::Invitation again = client::Invitation::parse(read->code());
    expect(again.root == read->root && again.secret == read->secret &&
               again.addresses == read->addresses,
           "an invitation reads back as itself");
    return true;
  };
  // No mutation would ever get past the checksum, so the input is given one too.
  const std::string checked =
      client::Invitation{{}, {std::string(input)}, std::string(16, 's')}.code();
  const std::array accepted{
      read_code(input), read_code(checked), accepts([&] {
        expect(wire::parse_duration(input) >= wire::Duration::zero(), "a duration is not negative");
      }),
      accepts([&] { expect(wire::parse_size(input) >= 0, "a size is not negative"); }),
      accepts([&] { roles::Hours::parse(std::string(input)); })};
  expect(wire::is_utf8(wire::printable(input)) && wire::is_utf8(wire::to_utf8(std::string(input))),
         "what is shown is UTF-8");
  return std::ranges::count(accepted, true) > 0;
}

Seeds invitation_seeds() {
  const std::vector<std::string> addresses{"192.168.1.30:7537", "[fe80::1]:1", "desk.local:65535"};
  Seeds seeds{"10m", "1.5h", "500ms", "64M", "1.5G", "22:00-07:00", "desk 10.0.0.1:80"};
  for (const std::string& address : addresses) seeds.push_back(address);
  seeds.push_back(client::Invitation{{}, addresses, std::string(16, 's')}.code());
  return seeds;
}

bool run_expression(std::string_view input) {
  std::string digits;
  if (!accepts([&] { digits = jobs::factor::evaluate(input); })) return false;
  expect(!digits.empty() && digits.find_first_not_of("0123456789") == std::string::npos,
         "a value is digits");
  expect(jobs::factor::evaluate(digits) == digits, "a value is its own value");
  return true;
}

Seeds expression_seeds() {
  return {"007",     "+91",   "2^128+1",     "(2^89 - 1) * (2^107-1)",
          "30!/29!", "2^3^2", "(1-2)*(3-5)", "10^50/5^50"};
}

/// Values, and the form that posts a job.
bool run_json(std::string_view input) {
  std::optional<wire::Value> value;
  if (!accepts([&] { value = wire::parse_json(input); }) || !value) return false;
  // A map that needs `$map` around it is one level deeper than it was.
  accepts([&] {
    for (const auto large : {wire::LargeIntegers::bare, wire::LargeIntegers::tagged})
      expect(wire::parse_json(wire::to_json(*value, large)) == value,
             "JSON reads back as the same value");
  });
  expect(wire::decode(wire::encode(*value)) == *value, "MessagePack reads back as the same value");
  accepts([&] { wire::to_value(web::read_submission(web::Form(input))); });
  accepts([&] { wire::from_value<wire::Template>(*value); });
  return true;
}

Seeds json_seeds() {
  const wire::Value all = wire::List{{},
                                     true,
                                     -1,
                                     INT64_MAX,
                                     2.0,
                                     -0.0,
                                     1e300,
                                     std::nan(""),
                                     "é\n\"",
                                     wire::Bytes{"\xff"},
                                     wire::BlobRef{{1}, 5},
                                     wire::Map{{"$int", 1}},
                                     wire::Map{{"a", wire::List{}}}};
  return {
      wire::to_json(all),
      wire::to_json(all, wire::LargeIntegers::tagged),
      R"([["job"], "int", null])",
      R"({"kind": "factor", "id": "a", "numbers": [91, "2^64+1"], "tasks": 4, "priority": -1, "keep": "1d"})",
      R"({"kind": "fft", "inputs": ["share:a.wav"], "inverse": true, "axis": 1, "rate": 44100, "column": 2, "fill": "linear", "header": false, "skip_rows": 1})",
      R"({"kind": "run", "command": ["echo", "{}"], "range": "1..3", "task_slots": "all", "task_memory": "1G", "task_output": 9, "arch": "arm64", "on": ["pi"], "deadline": 1.5})",
      R"({"kind": "heat", "args": {"cells": 20}, "task_timeout": "10m"})"};
}

constexpr auto kTargets = std::to_array<Target>({
    {"messages", run_messages, message_seeds},
    {"invitation", run_invitation, invitation_seeds},
    {"npy", run_array, npy_seeds},
    {"matrix_market", run_array, matrix_market_seeds},
    {"text", run_text, text_seeds},
    {"audio", run_audio_container, audio_seeds},
    {"expression", run_expression, expression_seeds},
    {"json", run_json, json_seeds},
});

}  // namespace

std::span<const Target> all_targets() {
  // Otherwise most of the time would go to starting ffmpeg, which is not what is being tested.
  setenv("PATH", "/nonexistent", 1);
  return kTargets;
}

}  // namespace skep::fuzz
