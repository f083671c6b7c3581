#include "cli/minder.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "jobs/process_linux.hpp"
#include "wire/loop.hpp"
#include "wire/process.hpp"

namespace skep::cli {
namespace {

/// The minder's end of its link.
constexpr int kLinkDescriptor = 3;
/// How often a minder looks for its command's exit, where the kernel cannot signal that.
constexpr int kExitCheckMillis = 20;

void send_number(int number) { send(kLinkDescriptor, &number, sizeof number, MSG_NOSIGNAL); }

/// `otherwise` if the minder itself has been killed.
int receive_number(const wire::File& link, int otherwise) {
  int number = 0;
  ssize_t size = 0;
  while ((size = recv(link.descriptor(), &number, sizeof number, MSG_WAITALL)) < 0 &&
         errno == EINTR) {
  }
  return size == sizeof number ? number : otherwise;
}

}  // namespace

std::shared_ptr<void> mind_folder(const std::string& folder) {
  const auto ends = std::make_shared<std::pair<wire::File, wire::File>>(wire::socket_pair());
  // The second try is for files that tasks, which end at the same time, wrote during the first.
  const pid_t minder = wire::spawn(
      {.arguments = {"/bin/sh", "-c",
                     R"(read -r _; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; })", folder},
       .descriptors = {ends->second.descriptor(), -1, -1},
       .own_group = true});
  return wire::on_drop([minder, ends] {
    kill(minder, SIGKILL);
    wire::reap(minder);
  });
}

MindedCommand::MindedCommand(const std::vector<std::string>& arguments, const wire::File& input) {
  std::vector<std::string> words{jobs::own_program(), std::string(kMinderWord)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  {
    auto [own_end, far_end] = wire::socket_pair();
    minder_ = wire::spawn(
        {.arguments = words,
         .descriptors = {input.descriptor(), STDOUT_FILENO, STDERR_FILENO, far_end.descriptor()},
         .blocked = {SIGINT, SIGTERM, SIGHUP}});
    link_ = std::move(own_end);
  }
  command_ = receive_number(link_, -ECHILD);
  if (command_ > 0) return;
  wire::reap(minder_);
  throw std::system_error(-command_, std::generic_category());
}

void MindedCommand::signal(int number) const { kill(command_, number); }

int MindedCommand::wait() {
  const int status = receive_number(link_, SIGKILL);
  wire::reap(minder_);
  return status;
}

int run_minder(const std::vector<std::string>& arguments) {
  jobs::adopt_orphans();
  pid_t command = 0;
  try {
    command = wire::spawn(
        {.arguments = arguments, .descriptors = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}});
  } catch (const std::system_error& error) {
    send_number(-error.code().value());
    return 1;
  }
  send_number(command);
  std::array<pollfd, 2> watched{
      {{kLinkDescriptor, POLLIN}, {wire::exit_descriptor(command), POLLIN}}};
  while (watched[0].revents == 0) {
    if (const std::optional<int> status = wire::try_reap(command)) {
      send_number(*status);
      return 0;
    }
    poll(watched.data(), watched.size(), watched[1].fd < 0 ? kExitCheckMillis : -1);
  }
  jobs::end_descendants();
  return 1;
}

}  // namespace skep::cli
