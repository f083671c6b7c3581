// doctor: why this device cannot join or is not working, and what to do.

#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "client/dial.hpp"
#include "client/invitation.hpp"
#include "node/backup.hpp"
#include "node/daemon.hpp"

namespace skep::cli {
namespace {

constexpr std::int64_t kLowDisk = 256 << 20;

class Examination {
 public:
  explicit Examination(wire::Duration timeout) : timeout_(timeout) {}

  void of_this_machine() {
    step("home", [&] {
      wire::make_folders(home_.path());
      const wire::TempFolder trial(home_.path());
      const std::int64_t room = wire::free_bytes(home_.path());
      if (room < kLowDisk)
        problem(fmt::format("only {} is free on the disk of {}; make room there",
                            wire::format_size(room), home_.path()));
      return fmt::format("{}, with {} free", home_.path(), wire::format_size(room));
    });
    step("settings", [&] {
      node::load_settings(home_);
      return home_.has("config.toml") ? "config.toml is valid"
                                      : "the defaults; there is no config.toml";
    });
    step("kernels", [&] {
      std::string program = node::built_in_kernels().at("factor").front();
      if (access(program.c_str(), X_OK) != 0)
        problem(program + " is missing; build or install Skep again");
      return program;
    });
  }

  void of_stored_data() {
    if (!home_.has(client::kDatabaseFile)) return;
    step("data", [&] {
      const node::Holdings found = node::check_server(home_, scratch_folder());
      std::string lost;
      for (const node::LostBlob& one : found.lost_blobs)
        lost += (lost.empty() ? "" : ", ") + one.text();
      if (!lost.empty())
        problem(fmt::format(
            "damaged or missing: {}; post those jobs again with their files, or remove them",
            lost));
      return fmt::format("the database and {} are sound",
                         wire::plural(std::ssize(found.sound_blobs), "blob"));
    });
  }

  void of_invitation(const std::string& code) {
    step("invitation", [&] {
      const auto invitation = client::Invitation::parse(code);
      reach(invitation.keys(), invitation.root, invitation.addresses,
            client::explain_invitation_refusal);
      return "it is good, and has not been spent by this check";
    });
  }

  void of_membership() {
    std::optional<wire::Welcome> welcome;
    step("grid", [&]() -> std::string {
      const std::optional<client::Pairing> pairing = home_.pairing();
      if (!pairing) {
        problem(
            "this device belongs to no grid, so jobs run on it alone; start one with `skep serve`, "
            "or join one with "
            "`skep work CODE`");
      }
      welcome = reach(home_.keys(), wire::PublicKey::from_hex(pairing->root_key),
                      pairing->addresses, client::explain_device_refusal);
      return fmt::format("admitted as {}{}; the root runs Skep {}", welcome->device,
                         welcome->guest ? ", a guest" : "", welcome->release);
    });
    if (!welcome) return;
    step("working", [&]() -> std::string {
      if (welcome->pilot) return "this key is for pilots, and can post no jobs";
      if (!node::is_running(home_))
        problem("`skep work` is not running here, so this device only posts jobs");
      if (welcome->guest) return "it is running, and gets only jobs that are posted with --guests";
      for (const client::Device& device :
           client::Client::connect({.timeout = timeout_}).devices()) {
        if (device.name != welcome->device) continue;
        if (!device.online)
          problem("it is running but the root has not heard from it; see what it prints");
        if (!device.condition.paused.empty()) problem(device.condition.paused);
        if (std::ranges::count(device.roles, "executer") == 0)
          return "it runs no tasks, as its options say";
        return fmt::format("{} of {} busy; it {}", device.busy, wire::plural(device.slots, "slot"),
                           device.allows_commands ? "runs commands too"
                                                  : "would run commands too with --allow-commands");
      }
      problem("the root no longer lists it; pair it again");
    });
  }

  [[nodiscard]] Exit report(bool json) const {
    wire::List list;
    std::vector<std::vector<std::string>> rows;
    for (const Finding& finding : findings_) {
      list.push_back(wire::to_value(finding));
      rows.push_back({finding.ok ? "ok" : "PROBLEM", finding.check, finding.detail});
    }
    json ? print_json(list) : print_out(format_table(rows));
    return exit_;
  }

 private:
  struct Finding {
    std::string check;
    bool ok = false;
    std::string detail;
    SKEP_FIELDS(check, ok, detail)
  };

  [[noreturn]] static void problem(const std::string& text) {
    throw wire::Error(wire::Code::failed, text);
  }

  void step(const std::string& check, const std::function<std::string()>& examine) {
    auto outcome = wire::attempt(examine);
    findings_.push_back(
        {check, static_cast<bool>(outcome), outcome ? *outcome : outcome.error().what()});
    if (outcome.failed_with(wire::Code::unreachable) || outcome.failed_with(wire::Code::refused)) {
      exit_ = Exit::unreachable;
    } else if (!outcome && exit_ == Exit::success) {
      exit_ = Exit::failure;
    }
  }

  wire::Welcome reach(const wire::KeyPair& keys, const wire::PublicKey& root,
                      const std::vector<std::string>& addresses,
                      const std::function<std::string(wire::Admission)>& explain) const {
    std::string tried;
    for (const std::string& address : addresses) {
      auto welcome = client::knock(keys, root, address, timeout_, explain);
      if (!welcome.failed_with(wire::Code::unreachable)) return *welcome;
      tried += fmt::format("{}: {}; ", address, welcome.error().what());
    }
    throw wire::Error(wire::Code::unreachable, tried +
                                                   "see that `skep serve` is running and that no "
                                                   "firewall blocks its port. If the root has "
                                                   "moved, use `skep join --address HOST:PORT`, or "
                                                   "`skep invite --address` for a new device");
  }

  client::Home home_;
  wire::Duration timeout_;
  std::vector<Finding> findings_;
  Exit exit_ = Exit::success;
};

struct DoctorCommand {
  std::string code;
  bool json = false;
  Connector connector;

  void declare(const Command& command) {
    command.optional_argument("CODE", "An invitation to check instead, without spending it", code);
    command.flag("--json", "Print the findings as JSON", json);
    connector.declare(command);
  }

  [[nodiscard]] Exit run() const {
    Examination examination(connector.timeout());
    examination.of_this_machine();
    examination.of_stored_data();
    code.empty() ? examination.of_membership() : examination.of_invitation(code);
    return examination.report(json);
  }
};

}  // namespace

void add_doctor_command(const Command& program) {
  add_command<DoctorCommand>(program, "doctor", "Say why this device cannot join or is not working",
                             "skep doctor\nskep doctor skep1-...");
}

}  // namespace skep::cli
