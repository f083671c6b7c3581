#pragma once

#include "client/grid.hpp"
#include "composer/conductor.hpp"
#include "composer/forecast.hpp"
#include "composer/held_failures.hpp"
#include "composer/kind_calls.hpp"
#include "composer/reputations.hpp"
#include "composer/windows.hpp"

namespace skep::composer {

/// Sees one run of one job through, one step at a time:
///
///     load -> take over -> audit -> read -> check -> compose -> save -> offer -> read ...
///
/// Only `save` decides anything. Every other step can be repeated or cut short without harm, and
/// the audit mends whatever a crash between two steps left undone.
class Composition {
 public:
  struct Services {
    client::Grid& grid;
    KindCalls& calls;
    Reputations& reputations;
    /// A private grid has no other device to doubt.
    bool checks = true;
    /// There is a steadier composer, for a job that this device lacks something for.
    bool standby = false;
  };
  enum class Ending {
    cleared,   ///< The run is over and its spaces are gone.
    replaced,  ///< Another composer has it.
    unable,    ///< This device lacks something that composing it needs.
  };

  /// `ended` may destroy this object.
  Composition(const Services& services, client::Run run, std::function<void(Ending)> ended);

  /// Executers are online, but none that the job may use.
  [[nodiscard]] bool is_waiting_for_device() const;

 private:
  // In composition.cpp.
  void load();
  void take_over(const wire::Entry& entry);
  void open_tasks();
  void audit();
  /// Deals with what has changed about the devices. `claimed` says that some task is in somebody's
  /// hands.
  void review_devices(bool claimed);
  void read();
  /// Takes back some of the tasks that failed in an earlier run.
  void refill(std::int64_t stage);
  void clear_away();
  /// Deals with a step that the server refused.
  void recover(const wire::Error& error);
  void look_at_devices(std::function<void()> then);
  /// If the work-space's server has left the grid, the tasks go to the result-space's.
  void watch_work_server();
  [[nodiscard]] wire::Duration age() const;

  // In composition_fold.cpp.
  void fold(const wire::Page& page);
  void check_from(std::size_t first);
  void check(std::size_t position, const client::Task& task);
  /// A split decides what other devices run, so a pilot's is made again here where that can be
  /// done.
  void split_anew(std::size_t position);
  [[nodiscard]] bool worth_checking(const client::Report& report);
  void judge(client::Report& report, const jobs::Outcome& check);
  /// A result that could not be checked is neither right nor wrong. It stays until it can be.
  void wait_to_check(const jobs::Outcome& check);
  void compose();
  void conduct(const Conductor& conductor, Ledger next, const Ledger::Round& round);
  void save(Ledger next, const Ledger::Round& round, const client::Step& step);
  void save(Ledger next) { save(std::move(next), {}, {}); }
  /// Leaves the page of reports in hand in its space, to be read again.
  void put_reports_back();
  void strike(const jobs::Outcome& outcome);
  void fail(const std::string& reason);

  // In composition_offer.cpp.
  void withdraw(const Ledger& before, const Ledger::Round& round);
  void offer();
  void make_tasks(std::int64_t number, std::vector<std::int64_t> indexes,
                  std::function<void(std::vector<client::Task>)> then);
  void note_second_opinion();
  [[nodiscard]] client::Task split_task() const;
  /// Adds the patch, if executers should hear how it has changed.
  void tell_patch(wire::Batch& batch);
  void put_offers(Windows::Due due, std::vector<client::Task> tasks);
  [[nodiscard]] wire::Put put_offer(TaskId id, client::Task task, const Windows::Due& due) const;

  client::Session& results() { return services_.grid.at(run_.results); }
  client::Session& work() { return services_.grid.at(run_.work); }
  void commit(client::Session& session, wire::Batch batch, std::function<void(wire::Applied)> then);

  Services services_;
  client::Run run_;
  std::function<void(Ending)> ended_;

  client::Order order_;
  Ledger ledger_;
  wire::TupleId version_{};
  /// The epoch under which this composer holds the job, once it does.
  std::optional<std::int64_t> epoch_;
  wire::Instant posted_;
  std::vector<client::Presence> online_;
  client::Capacity capacity_;
  Forecast forecast_;

  Windows windows_;
  /// The patch as last written, and what else the work-space has yet to be told.
  wire::Value patch_;
  client::Outlook told_;
  wire::Instant told_at_;
  std::vector<wire::Change> withdrawals_;

  /// The page of reports in hand.
  std::vector<client::Report> reports_;
  std::vector<std::string> report_keys_;
  /// What the next save takes out of the result-space.
  std::vector<wire::Remove> used_up_;
  /// Reports are removed as they are taken in, so the only ones up to here are those that are held.
  wire::TupleId read_to_{};
  HeldFailures held_;
  /// The devices that may take every second opinion that is on offer. Absent if none is kept for
  /// any.
  std::optional<std::vector<std::string>> second_opinions_for_;
  /// The last check could not run, so the next try waits.
  bool check_is_due_ = false;
  /// How many the last page had, if that was all there were.
  std::size_t last_page_ = 0;
  /// An audit's findings hold only once every report that was there has been taken in.
  bool draining_ = false;
  wire::Instant next_audit_;
  std::set<std::string> proven_devices_;
  /// Those that have returned a wrong result, and what was wrong with it.
  std::map<std::string, std::string> caught_devices_;
  /// Personal devices whose result for a task was rejected. It counts against them only once
  /// another has passed the same check, so that a faulty check bars nobody.
  std::multimap<TaskId, std::string> suspects_;
  /// The last step was refused too, so the next try waits.
  bool recovering_ = false;

  client::Handle step_;
  wire::Timer pause_;
  client::Handle directory_;
  wire::Timer next_watch_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::composer
