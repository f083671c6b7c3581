#include "composer/seating.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "client/placement.hpp"

namespace skep::composer {
namespace {

using client::Pace;

/// A shorter superstep says more about overheads than about speeds.
constexpr double kTellingSeconds = 0.005;
/// A process that took less than this share of the longest had nothing to do.
constexpr double kIdleShare = 0.03;
/// Processes move when that would shorten a superstep to this share, twice in a row, and their
/// states' travel is repaid within so many supersteps.
constexpr double kWorthwhileShare = 0.8;
constexpr std::int64_t kStrainToMove = 2;
constexpr double kSuperstepsToRepay = 10;
/// What a device counts as when others had to take all of its processes.
constexpr double kAbsentSlowness = 100;
/// An idle device's slowness fades over this long, so that it is tried again.
constexpr double kFadingSeconds = 30;

std::int64_t slots_in(Seating::Crew crew, const std::string& cluster) {
  std::int64_t slots = 0;
  for (const Pace& device : crew) slots += device.cluster == cluster ? device.slots : 0;
  return slots;
}

const Pace* find_device(Seating::Crew crew, const std::string& name) {
  const auto found = std::ranges::find(crew, name, &Pace::device);
  return found == crew.end() ? nullptr : &*found;
}

/// The lower one, so that one heavy process does not make its device look slow.
double lower_median(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[(numbers.size() - 1) / 2];
}

}  // namespace

Seating Seating::first(const std::string& key, std::int64_t processes, Crew crew) {
  Seating seating{.seats = std::vector<Seat>(static_cast<std::size_t>(processes))};
  std::vector<Pace> roomy;
  std::ranges::copy_if(crew, std::back_inserter(roomy), [&](const Pace& device) {
    return !device.cluster.empty() && slots_in(crew, device.cluster) >= processes;
  });
  seating.cluster = client::place_in_two_levels(key, "", roomy).cluster;
  std::erase_if(roomy, [&](const Pace& device) { return device.cluster != seating.cluster; });
  seating.seat_the_homeless(key, roomy.empty() ? crew : roomy);
  return seating;
}

double Seating::speed_of(const Pace& device) const {
  const auto found = slowness.find(device.device);
  return device.speed / (found == slowness.end() ? 1 : found->second);
}

double Seating::finish_on(const Pace& device) const {
  std::multiset<double> slots;
  for (const Seat& seat : seats) {
    if (seat.device != device.device) continue;
    const double start =
        std::ssize(slots) < device.slots ? 0 : slots.extract(slots.begin()).value();
    slots.insert(start + seat.work / speed_of(device));
  }
  return slots.empty() ? 0 : *slots.rbegin();
}

double Seating::makespan(Crew crew) const {
  double longest = 0;
  for (const Pace& device : crew) longest = std::max(longest, finish_on(device));
  return longest;
}

void Seating::seat_the_homeless(const std::string& key, Crew crew) {
  if (crew.empty()) return;
  std::map<std::string, std::int64_t> load;
  std::vector<std::size_t> homeless;
  for (std::size_t process = 0; process < seats.size(); ++process)
    find_device(crew, seats[process].device) != nullptr ? void(++load[seats[process].device])
                                                        : homeless.push_back(process);

  // Hashing alone is too uneven for a few processes, so each device first gets its share of places.
  std::map<std::string, std::int64_t> places;
  const auto cost_of_one_more = [&](const Pace& device) {
    const std::int64_t turns = load[device.device] / device.slots + 1;
    return std::pair(static_cast<double>(turns) / speed_of(device), load[device.device]);
  };
  for (std::size_t given = 0; given < homeless.size(); ++given) {
    const std::string& name = std::ranges::min_element(crew, {}, cost_of_one_more)->device;
    ++load[name];
    ++places[name];
  }
  for (const std::size_t process : homeless) {
    std::vector<Pace> open;
    std::ranges::copy_if(crew, std::back_inserter(open),
                         [&](const Pace& device) { return places[device.device] > 0; });
    const std::string member = std::to_string(process);
    const std::string device = client::place_in_two_levels(key, member, open).device;
    moves += std::int64_t{!seats[process].device.empty()};
    seats[process].device = device;
    --places[device];
  }
}

void Seating::follow(std::span<const Run> runs) {
  for (const Run& run : runs) {
    std::string& device = seats.at(static_cast<std::size_t>(run.process)).device;
    if (device == run.device) continue;
    if (!device.empty()) ++moves;
    if (!device.empty() && std::ranges::count(runs, device, &Run::device) == 0)
      slowness[device] = kAbsentSlowness;
    device = run.device;  // Its state is there now.
  }
}

void Seating::measure(std::span<const Run> runs, Crew crew) {
  const auto seat_of = [this](const Run& run) -> Seat& {
    return seats.at(static_cast<std::size_t>(run.process));
  };
  const auto speed = [&](const Run& run) {
    const Pace* device = find_device(crew, run.device);
    return speed_of(device != nullptr ? *device : Pace{run.device});
  };
  // A change that all devices share is the program's. What is left over is each device's own.
  const bool known =
      std::ranges::all_of(runs, [&](const Run& run) { return seat_of(run).work > 0; });
  const double longest = std::ranges::max(runs, {}, &Run::seconds).seconds;
  std::map<std::string, std::vector<double>> changes;
  for (const Run& run : runs) {
    if (longest >= kTellingSeconds && run.seconds >= longest * kIdleShare)
      changes[run.device].push_back(run.seconds * speed(run) / (known ? seat_of(run).work : 1));
    slowness.try_emplace(run.device, 1);
  }
  double least = INFINITY;
  for (const auto& [device, ratios] : changes)
    least = std::min(least, slowness[device] *= lower_median(ratios));
  // With all processes on one device there is nothing to compare, so a change counts as its own,
  // unless they have only just come there.
  const bool settled = std::exchange(moves_measured, moves) == moves;
  if (changes.size() == 1 && known && settled) least = std::min(least, 1.0);
  for (const auto& [device, ratios] : changes) slowness[device] /= least;

  for (Seat& seat : seats) seat.work = 0;
  for (const Run& run : runs) seat_of(run).work = run.seconds * speed(run);
  const double kept = std::exp(-std::max(makespan(crew), kTellingSeconds) / kFadingSeconds);
  for (auto& [device, factor] : slowness) {
    if (!changes.contains(device)) factor = std::pow(factor, kept);
  }
}

bool Seating::relieve(Seat& seat, double finish, Crew crew) {
  const std::string from = seat.device;
  const auto finish_with_it = [&](const Pace& device) {
    seat.device = device.device;
    return finish_on(device);
  };
  const bool helps = finish_with_it(*std::ranges::min_element(crew, {}, finish_with_it)) < finish;
  if (!helps) seat.device = from;
  return helps;
}

double Seating::even_out(Crew crew) {
  double travel = 0;
  for (std::size_t round = 0; round < seats.size(); ++round) {
    const Pace& busiest = *std::ranges::max_element(
        crew, {}, [this](const Pace& device) { return finish_on(device); });
    std::vector<Seat*> there;
    for (Seat& seat : seats) {
      if (seat.device == busiest.device && seat.work > 0) there.push_back(&seat);
    }
    if (there.empty()) break;
    const auto [lightest, heaviest] = std::ranges::minmax(there, {}, &Seat::work);
    const double finish = finish_on(busiest);
    const Seat* moved = relieve(*heaviest, finish, crew)   ? heaviest
                        : relieve(*lightest, finish, crew) ? lightest
                                                           : nullptr;
    if (moved == nullptr) break;
    ++moves;
    if (const double bandwidth = find_device(crew, moved->device)->bandwidth; bandwidth > 0)
      travel += static_cast<double>(moved->state_bytes) / bandwidth;
  }
  return travel;
}

void Seating::review(const std::string& key, std::span<const Run> runs, Crew crew) {
  follow(runs);
  measure(runs, crew);
  seat_the_homeless(key, crew);
  const double now = makespan(crew);
  Seating moved = *this;
  const double travel = now >= kTellingSeconds ? moved.even_out(crew) : 0;
  const double then = moved.makespan(crew);
  const bool pays = then < kWorthwhileShare * now && travel < (now - then) * kSuperstepsToRepay;
  strain = pays ? strain + 1 : 0;
  if (strain < kStrainToMove) return;
  *this = std::move(moved);
  strain = 0;
}

}  // namespace skep::composer
