// backup and restore.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "node/backup.hpp"
#include "wire/text.hpp"

namespace skep::cli {
namespace {

Exit tell_contents(std::string_view done, const node::Holdings& contents) {
  say(fmt::format("{} {}, {} and the pairings of {}", done, wire::plural(contents.jobs, "job"),
                  wire::plural(contents.tuples, "tuple"),
                  wire::plural(contents.devices, "device")));
  for (const auto& [server, jobs] : contents.jobs_elsewhere) {
    say(
        fmt::format("not in this backup: {0}, which the server {1} holds ({2}). Run `skep backup` "
                    "there too; if it is gone for good, `skep revoke {1} --force` forgets them",
                    wire::plural(std::ssize(jobs), "job"), server, fmt::join(jobs, ", ")));
  }
  for (const node::LostBlob& lost : contents.lost_blobs)
    say(fmt::format("not in this backup: {}, which is damaged or missing", lost.text()));
  return contents.lost_blobs.empty() ? Exit::success : Exit::failure;
}

struct BackupCommand {
  std::string file;

  void declare(const Command& command) {
    command.argument("FILE", "The backup to write. It holds the server's secret keys", file);
  }

  [[nodiscard]] Exit run() const {
    return tell_contents(
        "saved", node::back_up(client::Home(), file,
                               [](const std::string& beside) { return scratch_folder(beside); }));
  }
};

struct RestoreCommand {
  std::string file;

  void declare(const Command& command) {
    command.argument("FILE", "A backup from `skep backup`", file);
  }

  [[nodiscard]] Exit run() const {
    const node::Holdings contents = node::restore(client::Home(), file);
    const Exit exit = tell_contents("restored", contents);
    say("see that the old server is stopped for good, then run `skep serve` here");
    if (contents.root) {
      say("if the address has changed, run `skep join --address HOST:PORT` on each device");
      say("a device that was revoked after the backup is revoked again once a worker that saw that "
          "connects; check with `skep devices`");
    }
    return exit;
  }
};

}  // namespace

void add_backup_commands(const Command& program) {
  add_command<BackupCommand>(program, "backup",
                             "Save a server's keys, jobs, answers and tuples, even while it runs",
                             "skep backup /media/usb/skep.zip");
  add_command<RestoreCommand>(program, "restore",
                              "Fill an empty home from a backup, on any machine",
                              "skep restore /media/usb/skep.zip && skep serve");
}

}  // namespace skep::cli
