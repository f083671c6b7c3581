#pragma once

#include <list>
#include <set>

#include "sim/hive.hpp"

namespace skep::sim {

/// One simulated worker: the shipped forager and history, with slots that only let time pass.
class Bee {
 public:
  Bee(Hive& hive, std::size_t number);

  /// As the root would list it.
  [[nodiscard]] bool online() const;
  [[nodiscard]] client::Pace pace();
  [[nodiscard]] bool helping() const { return helping_; }
  void set_helping(bool helping);

  // Messages. While it sleeps they wait.
  void see(std::size_t space, std::shared_ptr<const std::vector<worker::Sighting>> patches);
  void answered(std::size_t space, space::Engine::Answer answer);
  void hear(const std::vector<client::Advert>& adverts) { forager_.hear(adverts); }

 private:
  struct Held {
    worker::HeldId id{};
    Hive::Task task;
    std::optional<wire::Instant> ends;
    double computing = 0;
  };

  void plan();
  void claim(const worker::Forager::Claim& claim);
  void take(const wire::Granted& granted, bool wanted);
  void add(const Hive::Task& task);
  void release(const Hive::Task& task);
  void start_queued();
  void await_end(const Held& held);
  void inspect(const client::Patch& patch);
  void copy_straggler(const wire::Page& page);
  void renew();
  void stay_awake();
  [[nodiscard]] std::int64_t slots() const { return slots_ - std::int64_t{helping_}; }
  [[nodiscard]] space::Ticket next_ticket() {
    return {wire::SessionId{static_cast<std::int64_t>(number_)}, wire::RequestId{++serial_}};
  }

  Hive& hive_;
  std::size_t number_;
  double speed_;
  std::int64_t slots_;
  worker::History history_;
  worker::Forager forager_;
  Chance habits_of_sleep_;
  /// Those that run come first.
  std::list<Held> held_;
  std::int64_t running_ = 0;
  /// The claim that waits in each work-space.
  std::vector<std::optional<space::Ticket>> claims_;
  /// The jobs whose shared inputs it has.
  std::set<std::size_t> cached_;
  std::optional<wire::Instant> alarm_;
  std::optional<wire::Instant> asleep_since_;
  std::vector<Calendar::Action> missed_;
  bool helping_ = false;
  std::int64_t serial_ = 0;
};

}  // namespace skep::sim
