#pragma once

#include <span>

#include "client/costs.hpp"

namespace skep::composer {

/// Which device each process of a bulk-synchronous program runs on. docs/library.md has the rules.
/// It has no socket or clock, and is stored with the job.
struct Seating {
  struct Seat {
    /// Empty while no device is known.
    std::string device;
    /// Its last superstep's seconds, times its device's speed.
    double work = 0;
    std::int64_t state_bytes = 0;
    SKEP_FIELDS(device, work, state_bytes)
  };

  /// One process's superstep.
  struct Run {
    std::int64_t process = 0;
    std::string device;
    double seconds = 0;
    SKEP_FIELDS(process, device, seconds)
  };

  using Crew = std::span<const client::Pace>;

  std::vector<Seat> seats;
  /// The one that the program is kept in, if any.
  std::string cluster;
  /// How many times slower than it claims each device has been. Absent is 1.
  std::map<std::string, double> slowness;
  /// For how many supersteps in a row moving would have paid.
  std::int64_t strain = 0;
  std::int64_t moves = 0;
  /// What `moves` was at the last measurement.
  std::int64_t moves_measured = 0;
  SKEP_FIELDS(seats, cluster, slowness, strain, moves, moves_measured)

  /// By weighted hashing of `key` at two levels, with no device over its share.
  static Seating first(const std::string& key, std::int64_t processes, Crew crew);

  /// At a barrier: learns from the superstep's runs, and moves processes if that pays.
  void review(const std::string& key, std::span<const Run> runs, Crew crew);

  /// Seconds that the next superstep should take on the busiest device.
  [[nodiscard]] double makespan(Crew crew) const;

 private:
  [[nodiscard]] double speed_of(const client::Pace& device) const;
  [[nodiscard]] double finish_on(const client::Pace& device) const;
  void seat_the_homeless(const std::string& key, Crew crew);
  void follow(std::span<const Run> runs);
  void measure(std::span<const Run> runs, Crew crew);
  /// Moves it to the device that would then finish soonest, if that is before `finish`.
  bool relieve(Seat& seat, double finish, Crew crew);
  /// Gives the seconds that the moved states take to travel.
  double even_out(Crew crew);
};

}  // namespace skep::composer
