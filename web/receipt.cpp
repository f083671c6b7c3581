#include "web/receipt.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

#include "client/connection.hpp"
#include "web/site.hpp"
#include "wire/keys.hpp"

namespace skep::web {
namespace {

constexpr wire::Duration kReceiptLifetime = std::chrono::days(1);
const std::string kTakenSuffix = " taken";

struct Answered {
  SKEP_TYPE(receipt)
  /// A hash of the route and the body.
  std::string request;
  SKEP_FIELDS(request)
};

/// Waits until no other request with this key is being served.
std::shared_ptr<void> take_turn_for(const Call& call, const std::string& key) {
  static std::mutex mutex;
  static std::condition_variable freed;
  static std::set<std::string> served;
  for (;; call.require_caller()) {
    std::unique_lock lock(mutex);
    if (freed.wait_for(lock, std::chrono::seconds(1), [&] { return served.insert(key).second; }))
      break;
  }
  return wire::on_drop([key] {
    const std::lock_guard lock(mutex);
    served.erase(key);
    freed.notify_all();
  });
}

}  // namespace

std::optional<wire::Hash> idempotency_key(const Call& call) {
  const std::string key = call.exchange.field("Idempotency-Key");
  if (key.empty()) return std::nullopt;
  return wire::sha256(call.caller.key + " " + key);
}

Receipt::Receipt(const Call& call, std::string_view body) : call_(call) {
  const std::optional<wire::Hash> key = idempotency_key(call);
  if (!key) return;
  key_ = wire::to_hex(*key);
  request_ = wire::to_hex(wire::sha256(call.exchange.path().back() + " " + std::string(body)));
  turn_ = take_turn_for(call, key_);
  client::Connection& connection = connection_of(call.client());
  const std::optional<wire::Entry> entry = connection.find(connection.root(), kReceiptsSpace, key_);
  found_ = entry.has_value();
  if (entry && client::body_of<Answered>(entry->tuple).value_or(Answered()).request != request_)
    throw Refusal(409, "conflict", "this Idempotency-Key has been used for another request");
}

wire::Tuple Receipt::taken() const {
  client::Connection& connection = connection_of(call_.client());
  std::optional<wire::Entry> entry =
      connection.find(connection.root(), kReceiptsSpace, key_ + kTakenSuffix);
  if (!entry) throw Refusal(409, "conflict", "this Idempotency-Key has just expired");
  return std::move(entry->tuple);
}

void Receipt::add_to(wire::Batch& batch, const std::optional<wire::Tuple>& taken) const {
  if (key_.empty()) return;
  batch.guards.emplace_back(wire::HasVersion{kReceiptsSpace, key_});
  wire::Put put = client::put_keyed(kReceiptsSpace, key_, Answered{request_});
  put.ttl = kReceiptLifetime;
  batch.changes.emplace_back(put);
  if (!taken) return;
  put.key += kTakenSuffix;
  put.tuple = *taken;
  batch.changes.emplace_back(std::move(put));
}

}  // namespace skep::web
