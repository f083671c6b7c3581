#pragma once

#include <semaphore>

#include "jobs/desk/submission.hpp"
#include "web/board.hpp"
#include "web/credentials.hpp"
#include "web/form.hpp"
#include "web/guard.hpp"

namespace skep::web {

/// What all requests share.
struct Services {
  /// Reading an input or writing an answer takes memory and a core, so only so many run at once.
  static constexpr std::ptrdiff_t kHeavyAtOnce = 2;

  Services(jobs::desk::Desk desk, Guard guard, std::string uploads_folder)
      : desk(std::move(desk)), guard(std::move(guard)), uploads_folder(std::move(uploads_folder)) {}

  jobs::desk::Desk desk;
  Guard guard;
  /// For those that are unfinished.
  std::string uploads_folder;
  Board board{desk.client};
  std::counting_semaphore<kHeavyAtOnce> heavy{kHeavyAtOnce};
  /// By the first digit of their status.
  std::array<std::atomic<std::int64_t>, 6> replies{};
};

/// One request, as a route sees it. Whatever a route throws becomes the reply.
struct Call {
  static constexpr std::int64_t kJsonBytes = 1 << 20;
  static constexpr std::chrono::seconds kLongestWait{3600};

  Services& services;
  Exchange& exchange;
  /// Empty on a route that needs no credential.
  Caller caller;
  /// What stood for each wildcard in the route's path.
  std::vector<std::string> names;
  /// The work is to be finished even if the caller leaves, as a locked phone does.
  bool outlasts_caller = false;

  [[nodiscard]] const client::Client& client() const { return services.desk.client; }
  [[nodiscard]] Form form(std::int64_t limit = kJsonBytes) const {
    return Form(exchange.read_body(limit));
  }
  /// A query parameter. Throws `wire::BadInput`, naming it.
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t most,
                                     std::int64_t otherwise) const;
  void reply(const wire::Value& json, Head head = {}) const;
  void reply_empty() const { exchange.reply({204}, {}); }

  /// Waits for a turn at heavy work, which lasts as long as the handle.
  [[nodiscard]] std::shared_ptr<void> take_turn() const;
  /// For a request that lasts. Throws if its caller has left, or has been revoked.
  void require_caller() const;
};

Refusal unpaired();

}  // namespace skep::web
