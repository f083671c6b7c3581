#pragma once

#include "wire/address.hpp"
#include "wire/asio_loop.hpp"
#include "wire/file.hpp"

namespace skep::wire {

/// A socket of plain bytes, on a loop. Either event may destroy it.
class Stream {
 public:
  struct Events {
    std::function<void(std::string_view)> received;
    std::function<void()> closed;
  };

  /// The socket does not block. It may still be connecting.
  Stream(AsioLoop& loop, File socket, Events events);

  /// Never blocks. False if the other end has fallen so far behind that it should be given up.
  bool write(std::string_view bytes);

 private:
  void read_some();
  void write_some();

  AsioLoop& loop_;
  File socket_;
  /// A loop can watch a descriptor only once.
  File for_writing_;
  Events events_;
  std::string unsent_;
  AsioLoop::Handle reading_;
  AsioLoop::Handle writing_;
};

/// Starts to connect. The host is a number. Throws `Error`.
File connect_tcp(const Address& address);
/// Listens on an abstract socket of this machine. Throws `Error`.
File listen_locally(const std::string& name);
/// Nothing if no connection waits, or it is not from this very process.
std::optional<File> accept_own(const File& listener);

}  // namespace skep::wire
