#pragma once

#include "composer/composition.hpp"

namespace skep::composer {

/// The composer's role: it claims jobs' tickets, and runs a `Composition` for each.
/// Destroying it hands them back.
class Composer {
 public:
  struct Settings {
    wire::Duration lease = std::chrono::seconds(10);
    bool checks = true;
    /// It takes only tickets that have lain unclaimed for a while.
    bool standby = false;
  };

  Composer(client::Grid& grid, client::Blobs& blobs, jobs::Runner& runner,
           const Settings& settings);
  ~Composer();

  /// Takes tickets from this server's result-space too.
  void serve(wire::ServerId server);
  [[nodiscard]] std::size_t jobs() const { return held_.size(); }

 private:
  struct Held {
    wire::ServerId server{};
    wire::ClaimId claim{};
    client::Handle lease;
    std::unique_ptr<Composition> composition;
  };

  void wait_for_ticket(wire::ServerId server);
  void claim(wire::ServerId server, wire::Timeout timeout);
  void start(wire::ServerId server, const wire::Granted& granted);
  void let_go(const std::string& key, std::optional<wire::Change> change);

  client::Grid& grid_;
  Settings settings_;
  KindCalls calls_;
  Reputations reputations_;
  /// The waiting claim on each server. Null while this composer has all the jobs it can take.
  std::map<wire::ServerId, client::Handle> claims_;
  std::map<std::string, Held> held_;
};

}  // namespace skep::composer
