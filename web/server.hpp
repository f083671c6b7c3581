#pragma once

#include "jobs/desk/submission.hpp"
#include "web/listener.hpp"
#include "web/site.hpp"

namespace skep::web {

struct Services;

/// The page and the HTTP API. It is a client of the grid like any other, on threads of its own.
class Server {
 public:
  struct Options {
    wire::Address address;
    /// PEM files. Without them, the home's own certificate is used.
    std::string certificate;
    std::string key;
  };

  /// Gives the addresses under which others now find the one that was bound.
  using ReachableAt = std::function<std::vector<std::string>(const wire::Address&)>;

  /// Binds at once, or throws `wire::BadInput`.
  Server(const client::Home& home, const Options& options, ReachableAt reachable_at);
  /// Cuts every connection, without waiting for the grid.
  ~Server();

  [[nodiscard]] Site site() const;
  void start(const jobs::desk::Desk& desk);
  /// Invitations have named these hosts. The home's own certificate is made anew if it lacks one.
  /// False if there is nothing new in that.
  bool go_by(std::vector<std::string> named);

 private:
  const client::Home& home_;
  std::string uploads_folder_;
  std::optional<Listener> listener_;
  wire::Address bound_;
  ReachableAt reachable_at_;
  bool self_signed_;
  std::vector<std::string> hosts_;
  std::vector<std::string> named_;
  Certificate certificate_;

  std::unique_ptr<Services> services_;
  std::atomic<bool> stopping_ = false;
};

/// The page's own address, such as `https://192.168.1.20:7538/`.
std::string url_of(const Site& site, const wire::Address& address);

}  // namespace skep::web
