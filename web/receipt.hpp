#pragma once

#include "web/call.hpp"
#include "wire/messages.hpp"

namespace skep::web {

/// What makes a request with an `Idempotency-Key` safe to repeat. It is stored in the same batch as
/// the request's effect. While it exists, no other request with its key is served here.
class Receipt {
 public:
  /// A request with no key has one that is never found. Throws `Refusal` if the key has been used
  /// for another request.
  Receipt(const Call& call, std::string_view body);

  /// The request has had its effect before.
  [[nodiscard]] bool found() const { return found_; }
  /// The tuple that it took then.
  [[nodiscard]] wire::Tuple taken() const;

  /// Adds itself to the batch that has the effect, which fails with a conflict if another server
  /// has stored the same receipt meanwhile.
  void add_to(wire::Batch& batch, const std::optional<wire::Tuple>& taken = {}) const;

 private:
  const Call& call_;
  std::string key_;
  std::string request_;
  std::shared_ptr<void> turn_;
  bool found_ = false;
};

/// A hash of the request's key and its caller. Empty if it has no key.
std::optional<wire::Hash> idempotency_key(const Call& call);

}  // namespace skep::web
