#include "web/call.hpp"

#include <fmt/core.h>

#include "client/drivers.hpp"
#include "wire/json.hpp"

namespace skep::web {

std::int64_t Call::integer(const std::string& name, std::int64_t most,
                           std::int64_t otherwise) const {
  const std::optional<std::string> text = exchange.query(name);
  auto number =
      wire::attempt([&] { return text ? wire::parse_integer(*text, 0, most) : otherwise; });
  if (!number) throw wire::BadInput(fmt::format("{}: {}", name, number.error().what()));
  return *number;
}

void Call::reply(const wire::Value& json, Head head) const {
  head.fields["Content-Type"] = "application/json";
  exchange.reply(std::move(head), wire::to_json(json, wire::LargeIntegers::tagged) + "\n");
}

std::shared_ptr<void> Call::take_turn() const {
  while (!services.heavy.try_acquire_for(std::chrono::milliseconds(200))) {
    if (client::ThreadDriver::Patience::is_over()) throw Cut();
  }
  return wire::on_drop([&heavy = services.heavy] { heavy.release(); });
}

void Call::require_caller() const {
  if (exchange.channel().has_hung_up()) throw Cut();
  if (!is_still_member(client(), caller)) throw unpaired();
}

Refusal unpaired() {
  return {401,
          "unpaired",
          "this needs a credential that the grid knows; get one with `skep invite --phone` or "
          "`skep invite --token NAME`",
          {{"WWW-Authenticate", "Bearer"}}};
}

}  // namespace skep::web
