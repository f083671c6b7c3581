// Prometheus's text format.

#include <fmt/core.h>

#include "client/device_status.hpp"
#include "web/routes.hpp"

namespace skep::web {
namespace {

struct DeviceGauge {
  std::string_view name;
  std::string_view help;
  std::optional<double> (*read)(const client::Device&);
};

using Reading = std::optional<double>;

/// Of the devices that are online.
constexpr auto kDeviceGauges = std::to_array<DeviceGauge>({
    {"slots", "Tasks that it can run at once",
     [](const client::Device& d) -> Reading { return d.slots; }},
    {"busy_slots", "Slots in use", [](const client::Device& d) -> Reading { return d.busy; }},
    {"paused", "1 if it takes no tasks for now",
     [](const client::Device& d) -> Reading { return !d.condition.paused.empty(); }},
    {"score", "Its score for executing, from 0 to 1",
     [](const client::Device& d) -> Reading { return score_of(d); }},
    {"load_ratio", "The share of its cores that other work uses",
     [](const client::Device& d) -> Reading { return d.condition.load; }},
    {"battery_ratio", "The charge of its battery",
     [](const client::Device& d) { return d.condition.charge; }},
    {"temperature_celsius", "Its temperature",
     [](const client::Device& d) { return d.condition.temperature; }},
});

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP skep_{0} {1}.\n# TYPE skep_{0} {2}\n", name, help, type);
  }

  void sample(std::string_view label, std::string_view value, double number) {
    std::string escaped;
    for (const char c : value)
      escaped += c == '\n'               ? "\\n"
                 : c == '"' || c == '\\' ? std::string{'\\', c}
                                         : std::string(1, c);
    text += fmt::format("skep_{}{{{}=\"{}\"}} {}\n", name_, label, escaped, number);
  }

  std::string text;

 private:
  std::string name_;
};

}  // namespace

void get_metrics(Call& call) {
  Exposition out;
  out.family("info", "gauge", "The server's version");
  out.sample("version", wire::release(), 1);

  out.family("jobs", "gauge", "Jobs that the grid holds");
  std::map<client::JobState, std::int64_t> census = call.services.board.census();
  for (const std::string_view state : names(client::JobState{}))
    out.sample("state", state,
               static_cast<double>(census[wire::from_value<client::JobState>(state)]));

  const std::vector<client::Device> devices = call.client().devices();
  out.family("device_online", "gauge", "1 if the device is running and in touch");
  for (const client::Device& device : devices) {
    if (!device.phone) out.sample("device", device.name, device.online ? 1 : 0);
  }
  for (const DeviceGauge& gauge : kDeviceGauges) {
    out.family(fmt::format("device_{}", gauge.name), "gauge", gauge.help);
    for (const client::Device& device : devices) {
      if (const Reading reading = gauge.read(device); reading && device.online)
        out.sample("device", device.name, *reading);
    }
  }

  out.family("disk_free_bytes", "gauge", "Room on this server's disk");
  out.sample("device", call.client().name(),
             static_cast<double>(wire::free_bytes(call.services.uploads_folder)));
  out.family("http_replies_total", "counter", "Replies since this server started");
  for (std::size_t digit = 2; digit < call.services.replies.size(); ++digit)
    out.sample("status", fmt::format("{}xx", digit),
               static_cast<double>(call.services.replies[digit]));
  call.exchange.reply({200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}},
                      out.text);
}

}  // namespace skep::web
