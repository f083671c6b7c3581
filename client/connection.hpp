#pragma once

// The bridge between blocking calls and the loop that does their work.

#include <deque>

#include "client/blobs.hpp"
#include "client/grid_tuples.hpp"

namespace skep::client {

class Client;

enum class Interruptible { no, yes };

/// Lets a caller block until the loop has done something.
class Driver {
 public:
  virtual ~Driver() = default;

  /// From the caller: runs `action` on the loop.
  virtual void post(wire::Loop::Action action) = 0;
  /// From the loop: makes a change that a caller's `ready` may be waiting for.
  virtual void publish(const wire::Loop::Action& change) = 0;
  /// From the caller: returns once `ready` is true. It never runs during a change.
  virtual void wait(const std::function<bool()>& ready, Interruptible interruptible) = 0;
  /// From any thread: the current or next interruptible wait throws `Code::interrupted`.
  virtual void interrupt() = 0;
};

/// Work on the loop whose outcomes a caller takes one by one. Destroying it abandons the work.
template <class T>
class Pending {
 public:
  /// `start` runs on the loop, later, so it must own what it captures.
  Pending(Driver& driver, std::function<Handle(wire::Done<T>)> start)
      : driver_(driver), state_(std::make_shared<State>()) {
    driver.post([&driver, state = state_, start = std::move(start)] {
      state->work = start([&driver, state = state.get()](wire::Expected<T> outcome) {
        driver.publish([&] { state->outcomes.push_back(std::move(outcome)); });
      });
    });
  }

  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending&&) = delete;

  ~Pending() {
    if (state_) driver_.post([state = std::move(state_)] { state->work = nullptr; });
  }

  /// Blocks for the next outcome, and throws it if it is an error.
  T next(Interruptible interruptible = Interruptible::yes) {
    std::optional<wire::Expected<T>> outcome;
    const auto arrived = [&] {
      if (!outcome && !state_->outcomes.empty()) {
        outcome.emplace(std::move(state_->outcomes.front()));
        state_->outcomes.pop_front();
      }
      return outcome.has_value();
    };
    driver_.wait(arrived, interruptible);
    return std::move(**outcome);
  }

 private:
  struct State {
    std::deque<wire::Expected<T>> outcomes;
    Handle work;
  };

  Driver& driver_;
  std::shared_ptr<State> state_;
};

/// Blocking access to a grid: what `Client` and its parts are built on.
class Connection {
 public:
  Connection(Driver& driver, Grid& grid, Blobs& blobs)
      : driver_(driver), grid_(grid), blobs_(blobs) {}

  [[nodiscard]] Driver& driver() const { return driver_; }
  [[nodiscard]] wire::ServerId root() const { return grid_.root_id(); }

  template <class Request>
  Pending<typename Request::Reply> start(wire::ServerId server, Request request) {
    return on_loop<typename Request::Reply>(
        [server, request = std::move(request)](Grid& grid, auto done) mutable {
          return grid.at(server).ask(std::move(request), std::move(done));
        });
  }

  template <class Request>
  typename Request::Reply call(wire::ServerId server, Request request) {
    return start(server, std::move(request)).next();
  }

  template <class T>
  Pending<T> on_loop(std::function<Handle(Grid&, wire::Done<T>)> work) {
    return {driver_, [&grid = grid_, work = std::move(work)](wire::Done<T> done) {
              return work(grid, std::move(done));
            }};
  }

  /// An interrupt does not cut this short, because the caller must learn whether it took effect.
  wire::Applied commit(wire::ServerId server, wire::Batch batch);
  /// Returns at once, and nobody learns how it went.
  void commit_later(wire::ServerId server, wire::Batch batch);
  Entries list(wire::ServerId server, wire::Read read);
  std::optional<wire::Entry> find(wire::ServerId server, std::string space, std::string key);
  std::vector<Presence> online();
  std::int64_t random();

  /// A blob however small the content is.
  wire::BlobRef store_blob(wire::ServerId server, const wire::Content& content, wire::PinId pin);
  /// `progress` runs on the loop.
  Pending<std::vector<wire::Piece>> store(wire::ServerId server,
                                          std::vector<wire::Content> contents, wire::PinId pin,
                                          Progress progress = {});
  /// The contents stay valid for as long as the `Pending` does.
  Pending<std::vector<wire::Content>> fetch(std::vector<wire::Piece> pieces,
                                            Progress progress = {});

 private:
  Driver& driver_;
  Grid& grid_;
  Blobs& blobs_;
};

/// For those parts of Skep that need more than the public calls.
Connection& connection_of(const Client& client);

}  // namespace skep::client
