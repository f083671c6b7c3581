#pragma once

#include "wire/link.hpp"
#include "wire/loop.hpp"
#include "wire/messages.hpp"

namespace skep::client {

/// Keeps some work going. Dropping it abandons the work, and its callback is then never called.
using Handle = std::shared_ptr<void>;

/// One client's conversation with one server. It reconnects and repeats requests for as long as it
/// takes, and the server sees to it that no request has a second effect.
class Session {
 public:
  struct Options {
    wire::Dialer dialer;
    /// Tried in turn.
    std::vector<std::string> addresses;
    /// Bounds the first contact. After that, or without this, it tries for ever.
    wire::Timeout connect_timeout;
    /// A link that is silent for this long is rebuilt.
    wire::Duration silence = std::chrono::seconds(5);
    /// What to tell the user about a key that the server turns away.
    /// Without it, a refusal is taken for a failure of the link.
    std::function<std::string(wire::Admission)> explain_refusal;
    /// Asked before each try, in place of `addresses`. While it gives none, nothing is dialled.
    std::function<std::vector<std::string>()> look_up;
    /// Told each time that a write has to wait, because the server has no room.
    std::function<void(const wire::Error&)> no_room;
  };

  struct Events {
    /// `why` is empty when the link is up.
    std::function<void(std::string_view why)> link;
    /// The session is over: every request fails with this error, now and later.
    std::function<void(const wire::Error&)> ended;
  };

  Session(wire::Loop& loop, Options options, Events events = {});
  ~Session();

  /// A following `Read` calls `done` for each page. The request goes on if the caller is gone.
  template <class Request>
  wire::RequestId call(Request request, wire::Done<typename Request::Reply> done) {
    return submit(std::move(request), [done = std::move(done)](wire::ReplyBody&& body) {
      if (auto* reply = std::get_if<typename Request::Reply>(&body)) return done(std::move(*reply));
      done(error_in(body));
    });
  }

  /// The same, for a request that the caller may lose interest in.
  template <class Request>
  [[nodiscard]] Handle ask(Request request, wire::Done<typename Request::Reply> done) {
    return guard(call(std::move(request), std::move(done)));
  }

  /// Applies a batch, waiting for room if the server's disk is full.
  void commit(wire::Batch batch, wire::Done<wire::Applied> done = {});
  /// After a refusal as `Code::full`: runs `again` once it is time for another try.
  [[nodiscard]] Handle wait_for_room(const wire::Error& refusal, wire::Loop::Action again);

  /// Has a waiting request answered now, with whatever there is.
  void hurry(wire::RequestId id);

  /// Builds the link anew at once, without waiting to find that it is dead.
  void reconnect();
  /// The same, but starting from the first address instead of the one that last worked.
  void start_over();
  /// Reconnects as a new session, for when its addresses now lead to another server.
  void change_server();
  /// For good. Every request, open or still to come, fails with `error`.
  void end(const wire::Error& error);

  [[nodiscard]] bool connected() const { return attached_; }
  /// Smoothed, and including the wait for a commit.
  [[nodiscard]] wire::Duration round_trip() const { return round_trip_.value_or(wire::Duration()); }
  /// Known from the first contact on.
  [[nodiscard]] const wire::Welcome& welcome() const { return welcome_; }
  /// The server's addresses, starting with the one in use.
  [[nodiscard]] std::vector<std::string> addresses() const;
  [[nodiscard]] wire::Loop& loop() const { return loop_; }

 private:
  using Receiver = std::function<void(wire::ReplyBody&&)>;

  struct Open {
    wire::RequestBody body;
    Receiver receiver;
    /// When a waiting request's time is up, so that a repeat waits only for the rest.
    std::optional<wire::Instant> deadline;
    /// The ping after which it was last sent, if it has been.
    std::optional<std::int64_t> sent_after;
    /// Its share of `bytes_in_flight_`.
    std::size_t bytes = 0;
  };

  static wire::Error error_in(const wire::ReplyBody& body);
  wire::RequestId submit(wire::RequestBody body, Receiver receiver);
  Handle guard(wire::RequestId id);
  void send(wire::RequestId id, Open& request);
  void send_backlog();
  Receiver settle(wire::RequestId id);

  void dial();
  void say_hello();
  void lose_link(std::string_view why);
  void beat();
  void time_round_trip(const wire::Pong& pong);
  void refuse(const wire::Error& error);

  void receive(std::string_view frame);
  void attach(const wire::Welcome& welcome);
  void resend_lost(const wire::Pong& pong);
  void deliver(wire::Reply reply);

  wire::Loop& loop_;
  Options options_;
  Events events_;
  std::unique_ptr<wire::Link> link_;
  bool attached_ = false;
  wire::Welcome welcome_;
  std::optional<wire::Error> ended_;

  std::size_t address_ = 0;
  std::optional<std::size_t> worked_;
  std::size_t rotation_ = 0;
  std::size_t failures_ = 0;
  std::size_t timeouts_ = 0;
  /// How often the link has gone silent since it last carried all that was waiting.
  std::size_t silences_ = 0;
  /// The ping that went ahead of the requests on this link.
  std::int64_t first_ping_ = 0;
  std::string last_problem_ = "no answer";
  wire::Instant heard_;
  std::int64_t pings_ = 0;
  wire::Instant pinged_;
  std::optional<wire::Duration> round_trip_;

  std::map<wire::RequestId, Open> open_;
  std::int64_t last_id_ = 0;
  /// Requests above this id wait for room in the window.
  wire::RequestId last_sent_{};
  std::size_t in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
  wire::RangeSet settled_;
  wire::RangeSet newly_settled_;

  wire::Timer timer_;
  wire::Timer first_contact_;
  std::map<std::int64_t, Handle> waiting_for_room_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::client
