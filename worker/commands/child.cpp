#include "worker/commands/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "jobs/process_linux.hpp"
#include "wire/process.hpp"

namespace skep::worker {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kTailBytes = 16 << 10;
constexpr Clock::duration kTick = 100ms;
/// How long a command's helpers, such as a `tee`, may go on writing after it has exited.
constexpr Clock::duration kLastWords = 300ms;
/// How often to look for the exit where the kernel cannot signal it.
constexpr Clock::duration kExitCheck = 10ms;

/// A pipe rather than a file, because a command that opens /dev/stderr would truncate a file.
struct Pipe {
  explicit Pipe(Capture& into) : capture(into) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) wire::throw_errno("make", "a pipe");
    read_end = wire::File(ends[0], "a pipe");
    write_end = wire::File(ends[1], "a pipe");
  }

  void read_some() {
    std::array<char, 64 << 10> chunk;
    const ssize_t size = read(read_end.descriptor(), chunk.data(), chunk.size());
    if (size > 0) capture.add({chunk.data(), static_cast<std::size_t>(size)});
    if (size == 0) read_end = {};
  }
  [[nodiscard]] bool open() const { return read_end.descriptor() >= 0; }

  Capture& capture;
  wire::File read_end;
  wire::File write_end;
};

/// Waits until there is output, `also` is readable, or `until`. Says whether there was output.
bool pump(Pipe& out, Pipe& err, int also, Clock::time_point until) {
  std::array<pollfd, 3> watched{
      {{out.read_end.descriptor(), POLLIN}, {err.read_end.descriptor(), POLLIN}, {also, POLLIN}}};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
  poll(watched.data(), watched.size(), static_cast<int>(std::max<std::int64_t>(wait.count(), 0)));
  if (watched[0].revents != 0) out.read_some();
  if (watched[1].revents != 0) err.read_some();
  return watched[0].revents != 0 || watched[1].revents != 0;
}

}  // namespace

void Capture::add(std::string_view data) {
  size_ += std::ssize(data);
  recent_ += data;
  if (file_) {
    file_->write(data);
  } else if (size_ > wire::kInlineBytes) {
    spill();
  }
  if (recent_.size() > kTailBytes) recent_.erase(0, recent_.size() - kTailBytes);
}

wire::Bytes Capture::spill() {
  if (!file_) {
    file_ = wire::File::create(context_.scratch_path());
    file_->write(recent_);
  }
  return {file_->path()};
}

void Capture::keep_only(std::size_t bytes) {
  if (file_) wire::remove_tree(file_->path());
  file_.reset();
  recent_.erase(0, recent_.size() - std::min(bytes, recent_.size()));
}

void Capture::hand_over() {
  file_ ? context_.add_output_file(file_->path()) : context_.add_output(recent_);
}

std::optional<int> run_child(wire::Launch launch, std::optional<wire::Duration> timeout,
                             std::int64_t most_output, Capture& out, Capture& err,
                             const std::function<void()>& tick) {
  Pipe out_pipe(out);
  Pipe err_pipe(err);
  launch.descriptors = {launch.descriptors.at(0), out_pipe.write_end.descriptor(),
                        err_pipe.write_end.descriptor()};
  const pid_t child = wire::spawn(launch);
  out_pipe.write_end = {};
  err_pipe.write_end = {};
  const wire::File exit_signal(wire::exit_descriptor(child), "a process");

  const auto deadline = timeout ? Clock::now() + *timeout : Clock::time_point::max();
  std::optional<int> status;
  for (auto next_tick = Clock::now() + kTick;
       !status && Clock::now() < deadline && out.size() + err.size() <= most_output;
       status = wire::try_reap(child)) {
    auto until = std::min(next_tick, deadline);
    if (exit_signal.descriptor() < 0) until = std::min(until, Clock::now() + kExitCheck);
    pump(out_pipe, err_pipe, exit_signal.descriptor(), until);
    if (Clock::now() < next_tick) continue;
    tick();
    next_tick = Clock::now() + kTick;
  }

  const auto enough = status ? Clock::now() + kLastWords : Clock::now();
  while ((out_pipe.open() || err_pipe.open()) && Clock::now() < enough)
    pump(out_pipe, err_pipe, -1, enough);
  jobs::end_descendants();
  const auto limit = Clock::now() + kLastWords;
  while (pump(out_pipe, err_pipe, -1, Clock::now()) && Clock::now() < limit) {
  }
  return status;
}

}  // namespace skep::worker
