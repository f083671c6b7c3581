#include "tests/system/stalling_relay.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <list>
#include <vector>

#include "wire/address.hpp"

namespace skep::test {
namespace {

sockaddr_in socket_address(const wire::Address& address) {
  sockaddr_in result{.sin_family = AF_INET,
                     .sin_port = htons(static_cast<std::uint16_t>(address.port))};
  inet_pton(AF_INET, address.host.c_str(), &result.sin_addr);
  return result;
}

wire::File bound_socket(const std::string& host) {
  wire::File socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), host);
  const sockaddr_in address = socket_address({host, 0});
  if (bind(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    wire::throw_errno("bind", host);
  return socket;
}

/// False once `from` has closed.
bool pass_on(const wire::File& from, const wire::File& to) {
  std::array<char, 65536> buffer{};
  const ssize_t size = recv(from.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size < 0) return errno == EAGAIN;
  return size > 0 &&
         send(to.descriptor(), buffer.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
}

}  // namespace

StallingRelay::StallingRelay(const std::string& server) : listener_(bound_socket("127.0.0.1")) {
  sockaddr_in bound{};
  socklen_t size = sizeof bound;
  getsockname(listener_.descriptor(), reinterpret_cast<sockaddr*>(&bound), &size);
  listen(listener_.descriptor(), SOMAXCONN);
  address_ = fmt::format("127.0.0.1:{}", ntohs(bound.sin_port));
  thread_ = std::thread([this, server] { run(server); });
}

StallingRelay::~StallingRelay() {
  ending_ = true;
  thread_.join();
}

void StallingRelay::run(const std::string& server) {
  using Ends = std::array<wire::File, 2>;
  const sockaddr_in target = socket_address(wire::Address::parse(server));
  std::list<Ends> live;
  std::list<Ends> stalled;
  while (!ending_) {
    std::vector<pollfd> watched{{listener_.descriptor(), POLLIN}};
    for (const Ends& ends : live) {
      for (const wire::File& end : ends) watched.push_back({end.descriptor(), POLLIN});
    }
    poll(watched.data(), watched.size(), 20);
    if (const int era = era_; era != counted_era_) {
      stalled.splice(stalled.end(), live);
      connections_ = 0;
      counted_era_ = era;
    }
    live.remove_if(
        [](const Ends& ends) { return !pass_on(ends[0], ends[1]) || !pass_on(ends[1], ends[0]); });
    if (watched.front().revents == 0) continue;
    Ends ends{wire::File(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "client"),
              bound_socket(fmt::format("127.0.0.{}", counted_era_ + 2))};
    if (connect(ends[1].descriptor(), reinterpret_cast<const sockaddr*>(&target), sizeof target) !=
        0)
      continue;
    live.push_back(std::move(ends));
    ++connections_;
  }
}

}  // namespace skep::test
