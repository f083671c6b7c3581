#include "wire/resolver.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <array>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace skep::wire {
namespace {

Address first_number(const Address& address, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(address.host.c_str(), nullptr, &hints, &found); code != 0)
    throw Error(Code::unreachable,
                fmt::format("cannot look up {}: {}", address.host, gai_strerror(code)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(chosen->ai_addr, chosen->ai_addrlen, host.data(), host.size(), nullptr, 0,
              NI_NUMERICHOST);
  return {host.data(), address.port};
}

/// A look-up cannot be interrupted, so each has a thread that nobody waits for. There is at most
/// one for a name, however often that is asked for.
class Names {
 public:
  /// It is called on any thread, under the lock.
  using Waiter = std::function<void(const Expected<std::string>&)>;

  static Names& all() {
    static Names& names = *new Names();  // Its threads may outlive `main`.
    return names;
  }

  AsioLoop::Handle ask(const std::string& host, Waiter waiter) {
    const std::lock_guard lock(mutex_);
    Name& name = names_[host];
    if (!std::exchange(name.asking, true)) std::thread([this, host] { find(host); }).detach();
    const std::int64_t id = ++waiters_;
    if (name.number.empty()) {
      name.waiters.emplace(id, std::move(waiter));
    } else {
      waiter(name.number);
    }
    return on_drop([this, &name, id] {
      const std::lock_guard dropping(mutex_);
      name.waiters.erase(id);
    });
  }

 private:
  struct Name {
    std::string number;
    bool asking = false;
    std::map<std::int64_t, Waiter> waiters;
  };

  void find(const std::string& host) {
    Expected<std::string> number = attempt([&] { return look_up({host, 0}).host; });
    const std::lock_guard lock(mutex_);
    Name& name = names_[host];
    name.asking = false;
    if (number) name.number = *number;
    for (const auto& [id, waiter] : std::exchange(name.waiters, {})) waiter(number);
  }

  std::mutex mutex_;
  std::map<std::string, Name> names_;
  std::int64_t waiters_ = 0;
};

}  // namespace

Address look_up(const Address& address) { return first_number(address, 0); }

bool has_numeric_host(const Address& address) {
  return static_cast<bool>(attempt([&] { return first_number(address, AI_NUMERICHOST); }));
}

AsioLoop::Handle look_up(AsioLoop& loop, const Address& address, Done<Address> done) {
  struct Wait {
    Done<Address> done;
    AsioLoop::Handle asked;
  };
  const auto wait = std::make_shared<Wait>(std::move(done));
  const auto pass_on = [&loop, port = address.port,
                        weak = std::weak_ptr(wait)](const Expected<std::string>& number) {
    loop.post([port, weak, number = number]() mutable {
      const auto alive = weak.lock();
      if (alive) alive->done(attempt([&] { return Address{*number, port}; }));
    });
  };
  if (has_numeric_host(address)) {
    pass_on(address.host);
  } else {
    wait->asked = Names::all().ask(address.host, pass_on);
  }
  return wait;
}

}  // namespace skep::wire
