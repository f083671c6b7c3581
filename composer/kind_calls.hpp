#pragma once

#include <list>

#include "client/blobs.hpp"
#include "jobs/runner.hpp"

namespace skep::composer {

/// The composer's way to a kind's code: it fetches a call's data, lets only a few calls run at a
/// time however many jobs there are, and ends one that hangs.
class KindCalls {
 public:
  /// `timed` is told how long each call waited for its turn, and then ran.
  using Timed = std::function<void(wire::Duration waited, wire::Duration ran)>;
  KindCalls(wire::Loop& loop, client::Blobs& blobs, jobs::Runner& runner, Timed timed)
      : loop_(loop), blobs_(blobs), runner_(runner), timed_(std::move(timed)) {}

  /// Data that cannot be fetched gives the verdict `unable` or `crashed`. A call whose data was
  /// damaged under it is made again.
  [[nodiscard]] client::Handle call(jobs::Invocation invocation, std::vector<wire::Piece> inputs,
                                    std::function<void(jobs::Outcome)> done);

  [[nodiscard]] bool disk_is_full() const { return blobs_.local_is_full(); }

 private:
  struct Call {
    explicit Call(wire::Loop& loop) : watchdog(loop) {}

    jobs::Invocation invocation;
    std::function<void(jobs::Outcome)> done;
    std::vector<wire::Piece> inputs;
    client::Handle fetch;
    client::Handle confirmation;
    client::Handle run;
    bool fetched = false;
    wire::Instant ready;
    wire::Instant started;
    wire::Timer watchdog;
  };

  void fetch(Call& call);
  void start_waiting();
  void confirm(Call& call, jobs::Outcome outcome);
  void finish(Call& call, jobs::Outcome outcome);

  wire::Loop& loop_;
  client::Blobs& blobs_;
  jobs::Runner& runner_;
  Timed timed_;
  std::list<Call> calls_;
};

}  // namespace skep::composer
