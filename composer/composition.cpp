// Taking a job over, waiting for its reports, and letting it go.

#include "composer/composition.hpp"

#include <fmt/core.h>
#include "client/capacity.hpp"

namespace skep::composer {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kAuditInterval = 10s;
constexpr wire::Duration kPauseAfterError = 1s;
constexpr wire::Duration kPauseForCheck = 2s;
constexpr std::int64_t kReportsPerRound = 1024;
/// Each may have a letter for every other, and a round is saved in one message.
constexpr std::int64_t kProcessesPerRound = 32;
/// A round costs much the same however few reports it has. So with this many tasks waiting for a
/// slot, and this many for each report in the last round, reports are left to gather for a moment.
constexpr std::size_t kPlentyOnOffer = 300;
constexpr std::size_t kOffersPerReport = 4;
constexpr wire::Duration kGathering = 50ms;

}  // namespace

Composition::Composition(const Services& services, client::Run run,
                         std::function<void(Ending)> ended)
    : services_(services),
      run_(std::move(run)),
      ended_(std::move(ended)),
      pause_(services.grid.loop()),
      next_watch_(services.grid.loop()) {
  load();
  if (run_.work != run_.results) watch_work_server();
}

wire::Duration Composition::age() const { return services_.grid.loop().now() - posted_; }

bool Composition::is_waiting_for_device() const {
  const client::Record& record = ledger_.record();
  const auto executes = [](const client::Presence& one) { return one.has(client::Role::executer); };
  return epoch_ && std::ranges::any_of(online_, executes) &&
         client::fit_executers(online_, record.kind, record.terms.needs).empty();
}

void Composition::commit(client::Session& session, wire::Batch batch,
                         std::function<void(wire::Applied)> then) {
  session.commit(
      std::move(batch),
      lifetime_.bind([this, then = std::move(then)](wire::Expected<wire::Applied> applied) {
        applied ? then(*applied) : recover(applied.error());
      }));
}

void Composition::recover(const wire::Error& error) {
  wire::log_debug(fmt::format("job {}: {}", run_.job, error.what()));
  if (services_.grid.has_departed(run_.results)) {
    work().commit(client::clear_work(run_));
    return std::function{ended_}(Ending::replaced);
  }
  if (services_.grid.has_departed(run_.work)) run_.work = run_.results;
  // These two mean that the job has moved on. The record says where to.
  if (error.code() == wire::Code::conflict || error.code() == wire::Code::no_space) {
    if (!std::exchange(recovering_, true)) return load();
  }
  pause_.start(kPauseAfterError, [this] { load(); });
}

void Composition::load() {
  const wire::Read read = client::read_key(client::kJobsSpace, run_.job);
  step_ = results().ask(read, [this](wire::Expected<wire::Page> page) {
    if (!page) return recover(page.error());
    page->entries.empty() ? clear_away() : take_over(page->entries.front());
  });
}

void Composition::take_over(const wire::Entry& entry) {
  std::optional<client::Record> record = client::body_of<client::Record>(entry.tuple);
  if (!record || record->run.key() != run_.key() || client::is_final(record->state)) {
    return clear_away();
  }
  if (epoch_ && record->epoch > *epoch_) return std::function{ended_}(Ending::replaced);
  if (run_.work == run_.results) record->run.work = run_.results;
  run_.work = record->run.work;
  ledger_ = Ledger(std::move(*record));
  version_ = entry.id;
  posted_ = services_.grid.loop().now() - entry.age;

  const wire::Read read = client::read_key(run_.job_space(), client::kOrderKey);
  step_ = results().ask(read, [this](wire::Expected<wire::Page> page) {
    if (!page) return recover(page.error());
    auto posted = client::bodies_of<client::Posted>(page->entries);
    if (posted.empty()) return fail("its order is missing");
    order_ = std::move(posted.front().order);
    look_at_devices([this] {
      Ledger next = ledger_;
      next.take_over(services_.grid.name());
      next.note_online(online_);
      commit(results(), client::save_record(next.record(), version_),
             [this, next](wire::Applied saved) {
               ledger_ = next;
               version_ = saved.version;
               epoch_ = ledger_.record().epoch;
               open_tasks();
             });
    });
  });
}

void Composition::look_at_devices(std::function<void()> then) {
  step_ = client::list_all(services_.grid.root(), client::read_now(client::kPresenceSpace),
                           [this, then = std::move(then)](wire::Expected<client::Entries> entries) {
                             if (!entries) return recover(entries.error());
                             online_ = client::bodies_of<client::Presence>(*entries);
                             capacity_ = client::capacity_for(ledger_.patch(online_), online_);
                             then();
                           });
}

void Composition::watch_work_server() {
  next_watch_.start(kAuditInterval, [this] {
    if (run_.work == run_.results) return;
    watch_work_server();
    if (!services_.grid.name_of(run_.work).empty()) return;
    // This device's copy of the directory may only be behind.
    directory_ = client::list_all(
        services_.grid.root(), client::read_now(client::kServersSpace),
        [this](wire::Expected<client::Entries> servers) {
          const auto is_host = [this](const wire::Entry& server) {
            auto key = wire::attempt([&] { return wire::PublicKey::from_hex(server.key); });
            return key && key->server_id() == run_.work &&
                   client::body_of<client::ServerInfo>(server.tuple);
          };
          if (!servers || std::ranges::any_of(*servers, is_host)) return;
          wire::log_info(fmt::format(
              "job {}: the server of its tasks has left the grid, so they move", run_.job));
          run_.work = run_.results;
          lifetime_.renew();
          pause_.stop();
          load();
        });
  });
}

void Composition::open_tasks() {
  // The kind may have closed the stage that failed. No report would ever come to end the job.
  if (ledger_.patch().stages.empty())
    return fail("nothing is left for a retry to run; post it anew");
  windows_ = {};
  windows_.update(ledger_, {});
  patch_ = {};
  withdrawals_.clear();
  put_reports_back();
  // Nobody knows for whom an earlier composer has kept them.
  if (!ledger_.second_opinions().empty()) second_opinions_for_.emplace();
  draining_ = false;
  next_audit_ = services_.grid.loop().now() + kAuditInterval;
  commit(work(), {.changes = {wire::MakeSpace{run_.task_space()}}}, [this](wire::Applied /*made*/) {
    // Only a job that has had no composer before is sure to have no tasks out.
    epoch_ == 1 ? offer() : audit();
  });
}

void Composition::audit() {
  wire::Read read = client::read_now(run_.task_space());
  read.claimed = true;
  step_ = client::list_all(work(), read, [this](wire::Expected<client::Entries> tuples) {
    if (!tuples) return recover(tuples.error());
    std::set<std::string> keys;
    for (const TaskId task : held_.tasks()) keys.insert(client::task_key(task.stage, task.index));
    const bool claimed = std::ranges::any_of(
        *tuples, [](const wire::Entry& entry) { return entry.held.has_value(); });
    for (wire::Entry& entry : *tuples) {
      const auto offer = client::body_of<client::Offer>(entry.tuple);
      if (offer && ledger_.unfinished({offer->stage, offer->index})) {
        keys.insert(std::move(entry.key));
      } else {
        withdrawals_.emplace_back(wire::Remove{run_.task_space(), std::move(entry.key)});
      }
    }
    windows_.audit(keys);
    draining_ = true;
    next_audit_ = services_.grid.loop().now() + kAuditInterval;
    look_at_devices([this, claimed] { review_devices(claimed); });
  });
}

void Composition::review_devices(bool claimed) {
  ledger_.note_online(online_);
  const client::Record& record = ledger_.record();
  if (record.candidates.empty() && !record.other_builds.empty())
    return fail("its program has been rebuilt since it began; post it anew");

  const auto runs_it = [this](const client::Presence& one) {
    return one.running.contains(run_.job);
  };
  if (!claimed && std::ranges::none_of(online_, runs_it)) held_.give_up_waiting();

  // Tasks that are kept for some devices are offered anew if those have all gone, or if they leave
  // them lying and others could now have them.
  const std::vector<std::string> proven = ledger_.proven_online();
  const auto is_outdated = [&](const std::vector<std::string>& kept_for) {
    return std::ranges::find_first_of(kept_for, proven) == kept_for.end() ||
           (!claimed && !std::ranges::is_permutation(kept_for, proven));
  };
  if (second_opinions_for_ && is_outdated(*second_opinions_for_)) {
    second_opinions_for_.reset();
    windows_.update(ledger_, {.again = ledger_.second_opinions()});
  }
  read();
}

void Composition::read() {
  recovering_ = false;
  wire::Duration wait = next_audit_ - services_.grid.loop().now();
  if (const auto& timeout = ledger_.record().terms.timeout) {
    const wire::Duration left = *timeout - (age() - run_.started);
    if (left <= wire::Duration::zero()) {
      Ledger next = ledger_;
      next.time_out();
      return save(std::move(next));
    }
    wait = std::min(wait, left);
  }
  if (std::exchange(check_is_due_, false)) return pause_.start(kPauseForCheck, [this] { read(); });
  if (wait <= wire::Duration::zero() && !draining_) return audit();
  if (const std::optional<std::int64_t> stage = ledger_.stage_to_refill()) return refill(*stage);
  if (held_.release(ledger_, windows_.size())) put_reports_back();
  const std::size_t last = std::exchange(last_page_, 0);
  const std::size_t plenty = std::max(kPlentyOnOffer, kOffersPerReport * last);
  if (last > 0 && windows_.size() >= plenty + static_cast<std::size_t>(capacity_.slots))
    return pause_.start(kGathering, [this] { read(); });

  const wire::Read read{.space = run_.report_space(),
                        .after = read_to_,
                        .limit = ledger_.record().conducting == client::Conducting::supersteps
                                     ? kProcessesPerRound
                                     : kReportsPerRound,
                        .timeout = draining_ ? wire::Duration::zero() : wait};
  step_ = results().ask(read, [this](wire::Expected<wire::Page> page) {
    if (!page) return recover(page.error());
    draining_ = draining_ && page->more;
    last_page_ = page->more ? 0 : page->entries.size();
    page->entries.empty() ? offer() : fold(*page);
  });
}

void Composition::refill(std::int64_t stage) {
  // The oldest list is of an earlier run.
  wire::Read oldest = client::read_now(run_.job_space(), client::every<client::Failures>(stage));
  oldest.limit = 1;
  step_ = results().ask(oldest, [this](wire::Expected<wire::Page> page) {
    if (!page) return recover(page.error());
    const auto lists = client::bodies_of<client::Failures>(page->entries);
    if (lists.empty()) return fail("the list of its failed tasks is missing");
    Ledger next = ledger_;
    Ledger::Round round;
    next.take_back(lists.front(), round);
    used_up_.push_back({run_.job_space(), page->entries.front().key});
    save(std::move(next), round, {});
  });
}

void Composition::clear_away() {
  commit(work(), client::clear_work(run_),
         [this](wire::Applied /*done*/) { std::function{ended_}(Ending::cleared); });
}

}  // namespace skep::composer
