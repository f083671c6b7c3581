#include <fmt/core.h>

#include "client/job_status.hpp"
#include "web/routes.hpp"
#include "wire/json.hpp"

namespace skep::web {
namespace {

constexpr auto kJobsInterval = std::chrono::milliseconds(250);
/// Each is a sign of life too, by which a page tells a quiet link from a dead one.
constexpr auto kDevicesInterval = std::chrono::seconds(2);

std::string event_text(std::string_view type, const wire::Value& data) {
  return fmt::format("event: {}\ndata: {}\n\n", type,
                     wire::to_json(data, wire::LargeIntegers::tagged));
}

std::string events_for(const Board::Changes& changes) {
  std::string text = changes.overflow ? event_text("reset", wire::Map()) : "";
  for (const std::string& id : changes.removed)
    text += event_text("removed", wire::Map{{"id", id}});
  for (const client::JobStatus& job : changes.jobs) text += event_text("job", json_form(job));
  return text;
}

}  // namespace

void get_events(Call& call) {
  Exchange& exchange = call.exchange;
  std::uint64_t serial = call.services.board.changes({}).serial;
  exchange.begin_reply({200, {{"Content-Type", "text/event-stream"}}}, {});
  if (exchange.method() == "HEAD") return;
  exchange.write("retry: 1000\n" + event_text("reset", wire::Map()));
  wire::Value told;
  for (Clock::time_point due; !exchange.channel().has_hung_up(kJobsInterval);) {
    const Board::Changes changes = call.services.board.changes(serial);
    serial = changes.serial;
    std::string text = events_for(changes);
    if (Clock::now() >= due) {
      due = Clock::now() + kDevicesInterval;
      const wire::Value devices = device_list(call.client());
      text += std::exchange(told, devices) == devices ? event_text("ping", wire::Map())
                                                      : event_text("devices", devices);
    }
    if (text.empty()) continue;
    call.require_caller();
    exchange.write(text);
  }
}

}  // namespace skep::web
