// Dialling, heartbeats and reconnection. session.cpp deals with the requests.

#include <fmt/core.h>

#include <algorithm>

#include "client/session.hpp"

namespace skep::client {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kPingInterval = 1500ms;
/// How long an address gets to answer. It is short at first, so that a dead one delays little.
constexpr wire::Duration kFirstHelloWait = 1500ms;
constexpr wire::Duration kLongestHelloWait = 4s;
/// Pauses between rounds of all the addresses. The longest is well under a lease.
constexpr wire::Duration kFirstPause = 25ms;
constexpr wire::Duration kLongestPause = 1500ms;
/// A server bears no longer one.
constexpr wire::Duration kLongestSilence = 40s;

wire::Duration doubled(wire::Duration first, std::size_t times, wire::Duration most) {
  return std::min(first * (1 << std::min<std::size_t>(times, 16)), most);
}

}  // namespace

Session::Session(wire::Loop& loop, Options options, Events events)
    : loop_(loop),
      options_(std::move(options)),
      events_(std::move(events)),
      timer_(loop),
      first_contact_(loop) {
  if (options_.connect_timeout) {
    first_contact_.start(*options_.connect_timeout, [this] {
      std::string tried;
      for (const std::string& address : options_.addresses) {
        tried += (tried.empty() ? "" : ", ") + address;
      }
      end({wire::Code::unreachable,
           fmt::format("cannot reach the grid at {}: {}. Is `skep serve` running there?", tried,
                       last_problem_)});
    });
  }
  dial();
}

Session::~Session() {
  lifetime_.renew();
  if (attached_) link_->send(wire::encode_request({}, {}, wire::Bye{}));
}

std::vector<std::string> Session::addresses() const {
  std::vector<std::string> all = options_.addresses;
  std::rotate(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(address_), all.end());
  return all;
}

void Session::reconnect() {
  if (ended_) return;
  link_.reset();
  failures_ = timeouts_ = 0;
  round_trip_.reset();
  address_ = worked_.value_or(address_);
  dial();
}

void Session::start_over() {
  worked_.reset();
  address_ = rotation_ = 0;
  reconnect();
}

void Session::change_server() {
  welcome_ = {};
  start_over();
}

void Session::refuse(const wire::Error& error) {
  options_.explain_refusal ? end(error) : lose_link(error.what());
}

void Session::dial() {
  attached_ = false;
  if (auto fresh = options_.look_up ? options_.look_up() : options_.addresses;
      fresh != options_.addresses) {
    options_.addresses = std::move(fresh);
    address_ = rotation_ = 0;
    worked_.reset();
  }
  if (options_.addresses.empty()) return timer_.start(kLongestPause, [this] { dial(); });

  link_ =
      options_.dialer(options_.addresses.at(address_),
                      {.message = [this](std::string_view frame) { receive(frame); },
                       .down = [this](std::string_view why) { lose_link(why); },
                       .refused =
                           [this](wire::Admission admission) {
                             refuse({wire::Code::refused, options_.explain_refusal
                                                              ? options_.explain_refusal(admission)
                                                              : "it does not admit this device"});
                           }});
  say_hello();
}

void Session::say_hello() {
  attached_ = false;
  const wire::Hello hello{wire::kProtocol, wire::kProtocol, std::string(wire::release()),
                          welcome_.session};
  link_->send(wire::encode_request({}, {}, hello));
  // Only silence makes the wait grow: a slow link needs that, and a closed port does not.
  timer_.start(doubled(kFirstHelloWait, timeouts_ / options_.addresses.size(), kLongestHelloWait),
               [this] {
                 ++timeouts_;
                 lose_link("no answer");
               });
}

void Session::lose_link(std::string_view why) {
  last_problem_ = why;
  link_.reset();
  attached_ = false;
  const bool was_up = failures_++ == 0 && worked_;
  const std::size_t count = options_.addresses.size();
  // An address that has worked gets every other try, so dead ones cannot use up a lease.
  address_ = worked_ && failures_ % 2 == 1 ? *worked_ : (++rotation_ % count);
  const wire::Duration pause = doubled(kFirstPause, failures_ / count, kLongestPause);
  timer_.start(failures_ % count == 0 ? pause : wire::Duration::zero(), [this] { dial(); });
  if (failures_ == (was_up ? 1 : count) && events_.link) events_.link(last_problem_);
}

void Session::beat() {
  // Pings wait behind a long message, which a slow link would never finish if the limit stood
  // still.
  if (loop_.now() - heard_ > doubled(options_.silence, silences_, kLongestSilence)) {
    ++silences_;
    return lose_link("it has gone silent");
  }
  // A ping repeats every ack, in case the request that carried one was lost.
  link_->send(wire::encode_request({}, settled_, wire::Ping{++pings_}));
  pinged_ = loop_.now();
  timer_.start(kPingInterval, [this] { beat(); });
}

void Session::time_round_trip(const wire::Pong& pong) {
  if (pong.serial != pings_) return;
  const wire::Duration sample = loop_.now() - pinged_;
  const wire::Duration before = round_trip_.value_or(sample);
  // One slow answer says little, but a quick one shows what the link can do.
  round_trip_ =
      std::min(sample, (3 * before + std::min<wire::Duration>(sample, 3 * before + 20ms)) / 4);
}

void Session::end(const wire::Error& error) {
  ended_ = error;
  link_.reset();
  attached_ = false;
  timer_.stop();
  first_contact_.stop();
  if (events_.ended) loop_.post(lifetime_.bind([this] { events_.ended(*ended_); }));
  for (const auto& [id, request] : open_) {
    loop_.post(lifetime_.bind([this, id = id] {
      deliver({id, wire::Failure{ended_->code(), ended_->what()}});
    }));
  }
}

void Session::receive(std::string_view frame) {
  heard_ = loop_.now();
  auto reply = wire::attempt([&] { return wire::decode_reply(frame); });
  if (!reply) return lose_link(fmt::format("its reply makes no sense: {}", reply.error().what()));
  if (reply->id != wire::RequestId::none) return deliver(std::move(*reply));

  if (const auto* welcome = std::get_if<wire::Welcome>(&reply->body)) {
    attach(*welcome);
  } else if (std::holds_alternative<wire::Failure>(reply->body)) {
    const wire::Error error = error_in(reply->body);
    error.code() == wire::Code::full ? lose_link(error.what()) : refuse(error);
  } else if (attached_) {
    if (const auto* pong = std::get_if<wire::Pong>(&reply->body)) {
      if (pong->serial > first_ping_) silences_ = 0;
      time_round_trip(*pong);
      resend_lost(*pong);
    }
    if (std::holds_alternative<wire::Detached>(reply->body)) say_hello();
  }
}

void Session::attach(const wire::Welcome& welcome) {
  const bool expired = welcome.session != welcome_.session;
  const bool news = failures_ > 0 || expired;
  welcome_ = welcome;
  attached_ = true;
  worked_ = address_;
  failures_ = timeouts_ = 0;
  first_contact_.stop();
  beat();
  first_ping_ = pings_;

  std::vector<Receiver> in_doubt;
  for (auto next = open_.begin(); next != open_.end();) {
    auto& [id, request] = *next++;
    // The server has forgotten whether these took effect, so running them again is not safe.
    if (expired && request.sent_after && std::holds_alternative<wire::Batch>(request.body)) {
      in_doubt.push_back(settle(id));
    }
  }
  last_sent_ = {};
  in_flight_ = bytes_in_flight_ = 0;
  for (auto& [id, request] : open_) request.bytes = 0;
  send_backlog();
  for (const Receiver& receiver : in_doubt) {
    loop_.post(lifetime_.bind([receiver] {
      receiver(wire::Failure{wire::Code::stale,
                             "the link was down for so long that the server no longer knows "
                             "whether a write took effect; it was not repeated"});
    }));
  }
  if (news && events_.link) events_.link("");
}

}  // namespace skep::client
