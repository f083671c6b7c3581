#include "web/channel.hpp"

#include <linux/sockios.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <thread>

namespace skep::web {
namespace {

using namespace std::chrono_literals;

constexpr char kTlsHandshake = 0x16;
/// A peer that takes nothing for this long is cut off.
constexpr auto kWritePatience = 30s;
constexpr auto kLinger = 1s;
/// A peer whose machine has taken a reply, and which then neither closes nor resets, has got it.
constexpr auto kPatienceForClose = 5s;
constexpr std::size_t kMostAtOnce = 1 << 20;

wire::Address address_of(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket, address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  std::string_view text = host.data();
  if (text.starts_with("::ffff:") && text.find('.') != std::string_view::npos)
    text.remove_prefix(7);
  return {std::string(text), std::stoi(port.data())};
}

}  // namespace

wire::Address local_address(int socket) { return address_of(socket, getsockname); }

bool is_loopback(const std::string& host) {
  return host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

Channel::Channel(wire::File socket, Certificate certificate)
    : socket_(std::move(socket)),
      certificate_(std::move(certificate)),
      local_(local_address(socket_.descriptor())),
      peer_(address_of(socket_.descriptor(), getpeername).host) {}

void Channel::await(short events, Clock::time_point deadline) const {
  for (pollfd wanted{socket_.descriptor(), events, 0};;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left <= 0ms) throw Cut{.stalled = true};
    if (poll(&wanted, 1, static_cast<int>(left.count())) > 0) return;
  }
}

void Channel::recover(long result, short events, Clock::time_point deadline) const {
  if (!tls_) {
    if (result == 0 || (errno != EAGAIN && errno != EINTR)) throw Cut();
    return await(events, deadline);
  }
  const int cause = SSL_get_error(tls_.get(), static_cast<int>(result));
  ERR_clear_error();
  if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) throw Cut();
  await(cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline);
}

void Channel::greet(Clock::time_point deadline) {
  char first = 0;
  for (long got = 0; (got = recv(socket_.descriptor(), &first, 1, MSG_PEEK)) != 1;)
    recover(got, POLLIN, deadline);
  greeted_ = true;
  if (first != kTlsHandshake) return;
  tls_.reset(SSL_new(certificate_.context()), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.descriptor()) != 1) throw Cut();
  SSL_set_accept_state(tls_.get());
}

std::size_t Channel::read(std::span<char> buffer, Clock::time_point deadline) {
  if (!greeted_) greet(deadline);
  const std::size_t size = std::min(buffer.size(), kMostAtOnce);
  for (;;) {
    const long got = tls_ ? SSL_read(tls_.get(), buffer.data(), static_cast<int>(size))
                          : recv(socket_.descriptor(), buffer.data(), size, 0);
    if (got > 0) return static_cast<std::size_t>(got);
    recover(got, POLLIN, deadline);
  }
}

void Channel::write(std::string_view data) {
  while (!data.empty()) {
    const std::size_t size = std::min(data.size(), kMostAtOnce);
    const long sent = tls_ ? SSL_write(tls_.get(), data.data(), static_cast<int>(size))
                           : send(socket_.descriptor(), data.data(), size, MSG_NOSIGNAL);
    sent > 0 ? data.remove_prefix(static_cast<std::size_t>(sent))
             : recover(sent, POLLOUT, Clock::now() + kWritePatience);
  }
}

void Channel::finish() {
  if (tls_) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(socket_.descriptor(), SHUT_WR);
  // Closing with unread data would send a reset, which can overtake the reply.
  std::array<char, 4096> unwanted{};
  for (const auto deadline = Clock::now() + kLinger; Clock::now() < deadline;)
    read(unwanted, deadline);
}

bool Channel::was_received() {
  // A peer that closes with data unread answers with a reset, as does one that had gone already. So
  // the notice with which TLS ends is left out, since few peers read it.
  tls_.reset();
  for (const auto deadline = Clock::now() + kWritePatience;;) {
    pollfd wanted{socket_.descriptor(), POLLRDHUP, 0};
    const bool closed = poll(&wanted, 1, static_cast<int>(kPatienceForClose / 1ms)) > 0;
    int unacknowledged = 0;
    if ((wanted.revents & POLLERR) != 0 ||
        ioctl(socket_.descriptor(), SIOCOUTQ, &unacknowledged) != 0)
      return false;
    if (unacknowledged == 0) return true;
    if ((wanted.revents & POLLHUP) != 0 || Clock::now() > deadline) return false;
    if (closed) std::this_thread::sleep_for(1ms);
  }
}

bool Channel::has_hung_up(std::chrono::milliseconds wait) const {
  pollfd wanted{socket_.descriptor(), POLLRDHUP, 0};
  return poll(&wanted, 1, static_cast<int>(wait.count())) > 0;
}

void Channel::cut() const { shutdown(socket_.descriptor(), SHUT_RDWR); }

}  // namespace skep::web
