// sim.

#include <fmt/core.h>

#include <atomic>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "formats/bar_chart.hpp"
#include "sim/arm.hpp"
#include "sim/experiment.hpp"
#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::cli {
namespace {

/// The first policy's figures stand at the top too.
wire::Value findings_json(const sim::Findings& findings) {
  wire::Map map = wire::to_value(findings).as<wire::Map>();
  const wire::Value first = wire::to_value(findings.arms.front());
  map.insert(map.end(), first.as<wire::Map>().begin(), first.as<wire::Map>().end());
  return map;
}

std::string findings_table(const std::vector<sim::Findings>& all) {
  const bool due = all.front().arms.front().lateness.has_value();
  std::vector<std::vector<std::string>> rows{{"WORKERS", "GAP", "POLICY", "SPEEDUP", "OF BOUND",
                                              "MEAN TIME", "LONGEST", due ? "LATENESS" : ""}};
  for (const sim::Findings& findings : all) {
    rows.push_back({std::to_string(findings.workers), fmt::format("{:g}s", findings.interarrival),
                    "(bound)", fmt::format("{:.2f}", findings.bound_speedup)});
    for (const sim::Figures& arm : findings.arms) {
      rows.push_back({"", "", arm.policy, fmt::format("{:.2f}", arm.speedup),
                      fmt::format("{:.2f}", arm.speedup / findings.bound_speedup),
                      fmt::format("{:.2f}s", arm.turnaround),
                      fmt::format("{:.1f}s", arm.longest_turnaround),
                      due ? fmt::format("{:.1f}s", *arm.lateness) : ""});
    }
  }
  return format_table(rows);
}

std::string findings_chart(const std::string& name, const sim::Scenario& scenario,
                           const std::vector<sim::Findings>& all) {
  const bool due = !scenario.due.empty();
  formats::BarChart chart{
      fmt::format("Scenario {}, at a round trip of {:g} ms", name, scenario.rtt * 1000),
      due ? "Total lateness (s)" : "Speedup, as a share of the bound", scenario.policies};
  for (const sim::Findings& findings : all) {
    auto& group = chart.groups.emplace_back();
    group.labels = {wire::plural(findings.workers, "worker"),
                    fmt::format("gap {:g} s", findings.interarrival)};
    for (const sim::Figures& arm : findings.arms)
      group.values.push_back(arm.lateness.value_or(arm.speedup / findings.bound_speedup));
  }
  return formats::bar_chart_svg(chart);
}

struct SimCommand {
  std::string name = "paper";
  /// What the options change in the scenario.
  std::vector<std::function<void(sim::Scenario&)>> changes;
  std::int64_t seed = 1;
  bool json = false;
  std::string plot;

  template <class T>
  void change(T sim::Scenario::*member, T value) {
    changes.emplace_back([=](sim::Scenario& scenario) { scenario.*member = value; });
  }

  void declare(const Command& command) {
    using sim::Scenario;
    command.option("--scenario", "NAME|FILE",
                   fmt::format("A TOML file, or one of {} (default: paper)", sim::scenario_names()),
                   name);
    command.option("--workers", "N", "Only this many workers", [this](const std::string& text) {
      change(&Scenario::workers, {wire::parse_integer(text, 1, 10'000)});
    });
    command.option("--interarrival", "SECONDS", "Only this mean gap between jobs",
                   [this](const std::string& text) {
                     change(&Scenario::interarrival,
                            {wire::to_seconds(wire::parse_duration(text))});
                   });
    command.option("--rtt", "DURATION", "The round trip between a worker and a server",
                   [this](const std::string& text) {
                     change(&Scenario::rtt, wire::to_seconds(wire::parse_duration(text)));
                   });
    command.option(
        "--policy", "NAME,...", "Of bee, whole, split, fine, equal and no-MECHANISM",
        [this](const std::string& text) { change(&Scenario::policies, wire::split(text, ',')); });
    command.flag("--mechanisms", "Compare bee with itself, less each mechanism in turn",
                 [this] { change(&Scenario::policies, sim::mechanism_arms()); });
    command.option("--runs", "N", "Runs of each setting (default: the scenario's, usually 10)",
                   [this](const std::string& text) {
                     change(&Scenario::runs, wire::parse_integer(text, 1, 1000));
                   });
    command.option("--seed", "N", "The same seed gives the same figures (default: 1)",
                   [this](const std::string& text) {
                     seed = wire::parse_integer(text, 0, std::numeric_limits<std::int64_t>::max());
                   });
    command.flag("--json", "Print JSON: an object for one setting, or else a list", json);
    command.option("--plot", "FILE.svg", "Draw a chart too", plot);
  }

  [[nodiscard]] Exit run() const {
    sim::Scenario scenario = sim::load_scenario(name);
    for (const auto& apply : changes) apply(scenario);
    std::optional<wire::PendingFile> picture;
    if (!plot.empty()) picture.emplace(plot);

    std::optional<ProgressBar> bar(std::in_place, "simulating", ProgressBar::Unit::runs);
    std::atomic<std::int64_t> done = 0;
    const std::vector<sim::Findings> all =
        sim::run_experiment(scenario, static_cast<std::uint64_t>(seed),
                            [&](std::int64_t total) { bar->set(++done, total); });
    bar.reset();

    if (picture) {
      picture->file().write(findings_chart(name, scenario, all));
      picture->publish();
    }
    wire::List list;
    for (const sim::Findings& findings : all) list.push_back(findings_json(findings));
    json ? print_json(list.size() == 1 ? list.front() : list) : print_out(findings_table(all));
    return Exit::success;
  }
};

}  // namespace

void add_sim_command(const Command& program) {
  add_command<SimCommand>(program, "sim", "Simulate a grid, and compare ways to schedule it",
                          "skep sim --workers 8 --interarrival 16 --rtt 50ms\nskep sim --scenario "
                          "sleep --mechanisms --plot sleep.svg");
}

}  // namespace skep::cli
