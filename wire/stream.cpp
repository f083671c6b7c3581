#include "wire/stream.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include <fcntl.h>
#include "wire/limits.hpp"

namespace skep::wire {
namespace {

constexpr int kStreamFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr std::size_t kMostUnsent = 4 * limits::kMessageBytes;

}  // namespace

Stream::Stream(AsioLoop& loop, File socket, Events events)
    : loop_(loop),
      socket_(std::move(socket)),
      for_writing_(fcntl(socket_.descriptor(), F_DUPFD_CLOEXEC, 0), socket_.path()),
      events_(std::move(events)),
      reading_(
          loop.watch(socket_.descriptor(), AsioLoop::Ready::to_read, [this] { read_some(); })) {}

void Stream::read_some() {
  std::array<char, 64 << 10> buffer;
  const ssize_t size = recv(socket_.descriptor(), buffer.data(), buffer.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  const Events tell = events_;
  if (size > 0) return tell.received({buffer.data(), static_cast<std::size_t>(size)});
  reading_ = writing_ = nullptr;
  tell.closed();
}

bool Stream::write(std::string_view bytes) {
  unsent_ += bytes;
  if (!writing_) write_some();
  return unsent_.size() <= kMostUnsent;
}

void Stream::write_some() {
  const ssize_t size = send(socket_.descriptor(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (size >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(size));
  } else if (errno != EAGAIN && errno != EINTR) {
    unsent_.clear();  // The reading side will tell of the end.
  }
  if (unsent_.empty()) {
    writing_ = nullptr;
  } else if (!writing_) {
    writing_ =
        loop_.watch(for_writing_.descriptor(), AsioLoop::Ready::to_write, [this] { write_some(); });
  }
}

File connect_tcp(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) !=
      0) {
    throw Error(Code::unreachable, address.host + " is not a number");
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  File stream(socket(found->ai_family, SOCK_STREAM | kStreamFlags, 0), address.text());
  const int on = 1;
  setsockopt(stream.descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(stream.descriptor(), found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS)
    throw_errno("connect to", address.text());
  return stream;
}

File listen_locally(const std::string& name) {
  File listener(socket(AF_UNIX, SOCK_STREAM | kStreamFlags, 0), name);
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  if (bind(listener.descriptor(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      listen(listener.descriptor(), 4) != 0) {
    throw_errno("listen on", name);
  }
  return listener;
}

std::optional<File> accept_own(const File& listener) {
  File stream(accept4(listener.descriptor(), nullptr, nullptr, kStreamFlags), listener.path());
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(stream.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid != getpid())
    return std::nullopt;
  return stream;
}

}  // namespace skep::wire
