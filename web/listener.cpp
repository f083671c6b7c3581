#include "web/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <map>

#include <utility>
#include "wire/log.hpp"
#include "wire/resolver.hpp"

namespace skep::web {
namespace {

void switch_on(const wire::File& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

}  // namespace

Listener::Listener(const wire::Address& address) {
  const auto refusal = [&](const char* why) {
    return wire::BadInput(fmt::format("cannot serve the page on {}: {}; choose another with --web",
                                      address.text(), why));
  };
  auto number = wire::attempt([&] { return wire::look_up(address); });
  if (!number) throw refusal(number.error().what());
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int code =
      getaddrinfo(number->host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (code != 0) throw refusal(gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  socket_ = {socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), address.text()};
  switch_on(socket_, SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket_.descriptor(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(socket_.descriptor(), SOMAXCONN) != 0) {
    throw refusal(std::strerror(errno));
  }
}

Listener::~Listener() {
  shutdown(socket_.descriptor(), SHUT_RDWR);
  if (acceptor_.joinable()) acceptor_.join();
  {
    const std::lock_guard lock(mutex_);
    for (const Visit& visit : visits_) {
      if (visit.channel) visit.channel->cut();
    }
  }
  for (Visit& visit : visits_) visit.thread.join();
}

void Listener::show(Certificate certificate) {
  const std::lock_guard lock(mutex_);
  certificate_ = std::move(certificate);
}

void Listener::start(std::function<void(Channel&)> serve) {
  serve_ = std::move(serve);
  acceptor_ = std::thread([this] { accept_all(); });
}

void Listener::accept_all() {
  for (;;) {
    const int accepted =
        accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (accepted >= 0) {
      admit({accepted, "a connection"});
    } else if (errno == EINVAL) {
      return;  // The socket has been shut down.
    } else if (errno != EINTR && errno != ECONNABORTED) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Descriptors have run out.
    }
  }
}

void Listener::admit(wire::File socket) {
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
  std::unique_lock lock(mutex_);
  // Threads that were evicted take a moment to end. A burst waits for them, in the kernel's queue.
  visit_ended_.wait(lock, [this] {
    const auto lasts = [](const Visit& visit) { return visit.channel.has_value(); };
    return std::cmp_less(std::ranges::count_if(visits_, lasts), 2 * kMostConnections);
  });
  std::erase_if(visits_, [](Visit& visit) {
    if (!visit.channel) visit.thread.join();
    return !visit.channel;
  });
  if (!make_room()) return;
  Visit& visit = visits_.emplace_back();
  visit.channel.emplace(std::move(socket), certificate_);
  try {
    visit.thread = std::thread([this, &visit] {
      try {
        serve_(*visit.channel);
      } catch (const Cut&) {
      } catch (const std::exception& error) {
        wire::log_warning(fmt::format("a web connection failed: {}", error.what()));
      }
      const std::lock_guard ending(mutex_);
      visit.channel.reset();
      visit_ended_.notify_one();
    });
  } catch (const std::system_error&) {
    visits_.pop_back();
  }
}

bool Listener::make_room() {
  std::size_t open = 0;
  std::map<std::string, std::vector<Visit*>> idle;
  for (Visit& visit : visits_) {
    if (visit.evicted) continue;
    ++open;
    if (!visit.channel->busy) idle[visit.channel->peer()].push_back(&visit);
  }
  if (open < kMostConnections) return true;
  if (idle.empty()) return false;
  // The peer that holds the most loses its oldest, so stalling connections shuts nobody else out.
  Visit* victim = std::ranges::max_element(idle, {}, [](const auto& peer) {
                    return peer.second.size();
                  })->second.front();
  victim->evicted = true;
  victim->channel->cut();
  return true;
}

}  // namespace skep::web
