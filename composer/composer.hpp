#pragma once

#include "composer/composition.hpp"
#include "composer/tremble.hpp"

namespace skep::composer {

/// The composer's role: it claims jobs' tickets, and runs a `Composition` for each.
/// Destroying it hands them back.
class Composer {
 public:
  struct Settings {
    wire::Duration lease = std::chrono::seconds(10);
    bool checks = true;
    /// It takes only tickets that have lain unclaimed for a while, and runs whose results pile up.
    bool standby = false;
    /// Told when `helping` changes.
    std::function<void()> turned;
  };

  Composer(client::Grid& grid, client::Blobs& blobs, jobs::Runner& runner,
           const Settings& settings);
  ~Composer();

  /// Takes tickets from this server's result-space too.
  void serve(wire::ServerId server);
  [[nodiscard]] std::size_t jobs() const { return held_.size(); }
  /// It has relieved another composer, so its device should spare it a slot.
  [[nodiscard]] bool helping() const { return relief_.has_value(); }

 private:
  struct Held {
    wire::ServerId server{};
    wire::ClaimId claim{};
    client::Handle lease;
    client::Run run;
    std::unique_ptr<Composition> composition;
  };

  void wait_for_ticket(wire::ServerId server);
  void claim(wire::ServerId server, wire::Timeout timeout);
  void start(wire::ServerId server, const wire::Granted& granted);
  void time_call(wire::Duration waited, wire::Duration ran);
  void wait_for_piles();
  void relieve(wire::ServerId server, const wire::Granted& granted);
  void review_relief();
  void make_way();
  /// Sends a job's ticket to the back of the line, where this composer passes it over for a time.
  void requeue(const std::string& key, wire::Duration shun_for);
  /// Its claim on the ticket has lapsed.
  void lose(const std::string& key);
  void let_go(const std::string& key, std::optional<wire::Change> change);

  client::Grid& grid_;
  Settings settings_;
  KindCalls calls_;
  Reputations reputations_;
  /// The waiting claim on each server. Null while this composer has all the jobs it can take.
  std::map<wire::ServerId, client::Handle> claims_;
  std::map<std::string, Held> held_;
  Tremble tremble_;
  std::map<wire::ServerId, client::Handle> pile_claims_;
  /// The key of the run that it has taken over to help.
  std::optional<std::string> relief_;
  wire::Timer review_;
  wire::Timer making_way_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::composer
