// Preloaded, it stands in for a name server: silent.test is never answered, and six.test has only
// an IPv6 address.

#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                           addrinfo** found) {
  const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  if (host == nullptr || (hints != nullptr && (hints->ai_flags & AI_NUMERICHOST) != 0))
    return real(host, service, hints, found);
  while (std::strcmp(host, "silent.test") == 0) pause();
  return real(std::strcmp(host, "six.test") == 0 ? "::1" : host, service, hints, found);
}
