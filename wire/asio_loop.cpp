#include "wire/asio_loop.hpp"

#include <utility>  // Boost 1.74's Asio uses std::exchange without including this.

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "wire/keys.hpp"

namespace skep::wire {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// Enough for one thread to hash while others wait for the disk.
constexpr std::size_t kOffloadThreads = 4;

/// Setting the alarm and waking to it takes longer than this.
constexpr Duration kShortestAlarm = std::chrono::microseconds(50);

struct DescriptorWatch {
  DescriptorWatch(asio::io_context& io, int borrowed) : descriptor(io, borrowed) {}
  ~DescriptorWatch() { descriptor.release(); }

  asio::posix::stream_descriptor descriptor;
  asio::posix::stream_descriptor::wait_type wait{};
  Loop::Action action;
};

void keep_watching(const std::shared_ptr<DescriptorWatch>& watch) {
  watch->descriptor.async_wait(watch->wait, [weak = std::weak_ptr(watch)](const error_code& error) {
    if (error || weak.expired()) return;
    // A copy, and no hold on the watch: the action may drop it and then close the descriptor.
    const Loop::Action action = weak.lock()->action;
    action();
    if (const auto alive = weak.lock()) keep_watching(alive);
  });
}

void keep_catching(const std::shared_ptr<asio::signal_set>& set, const Loop::Action& action) {
  set->async_wait([weak = std::weak_ptr(set), action](const error_code& error, int /*signal*/) {
    if (error || weak.expired()) return;
    keep_catching(weak.lock(), action);
    action();
  });
}

}  // namespace

struct AsioLoop::Asio {
  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> busy{io.get_executor()};
  asio::steady_timer alarm{io};
  std::optional<Instant> alarm_due;
  std::optional<asio::thread_pool> pool;
};

AsioLoop::AsioLoop() : asio_(std::make_unique<Asio>()) {}
AsioLoop::~AsioLoop() { finish_offloaded(); }

void AsioLoop::run() {
  asio_->io.run();
  asio_->io.restart();
}

void AsioLoop::stop() { asio_->io.stop(); }

void AsioLoop::finish_offloaded() { asio_->pool.reset(); }

Instant AsioLoop::now() const {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

std::int64_t AsioLoop::random() { return random_number(); }

void AsioLoop::post(Action action) { asio::post(asio_->io, std::move(action)); }

AsioLoop::Handle AsioLoop::watch(int descriptor, Ready ready, Action action) {
  const auto watch = std::make_shared<DescriptorWatch>(asio_->io, descriptor);
  watch->wait = ready == Ready::to_read ? asio::posix::stream_descriptor::wait_read
                                        : asio::posix::stream_descriptor::wait_write;
  watch->action = std::move(action);
  keep_watching(watch);
  return watch;
}

AsioLoop::Handle AsioLoop::on_signals(const std::vector<int>& signals, Action action) {
  const auto set = std::make_shared<asio::signal_set>(asio_->io);
  for (const int signal : signals) set->add(signal);
  keep_catching(set, action);
  return set;
}

void AsioLoop::run_aside(Action work, Action then) {
  if (!asio_->pool) asio_->pool.emplace(kOffloadThreads);
  asio::post(*asio_->pool, [this, work = std::move(work), then = std::move(then)]() mutable {
    work();
    post(std::move(then));
  });
}

void AsioLoop::on_earlier_timer() {
  const auto due = next_timer();
  // An alarm that rings too early only sets the next, which is cheaper than moving it every time.
  if (!due || (asio_->alarm_due && *asio_->alarm_due <= *due)) return;
  asio_->alarm_due = due;
  const auto ring = [this] {
    asio_->alarm_due.reset();
    fire_due_timers();
    on_earlier_timer();
  };
  if (*due <= now() + kShortestAlarm) return post(ring);
  asio_->alarm.expires_at(*due);
  asio_->alarm.async_wait([ring](const error_code& error) {
    if (!error) ring();
  });
}

}  // namespace skep::wire
