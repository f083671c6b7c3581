#pragma once

#include "space/blob_service.hpp"
#include "space/engine.hpp"
#include "wire/link.hpp"

namespace skep::space {

/// What a key may do on a server.
struct Pass {
  wire::Admission admission = wire::Admission::unknown;
  /// The device's name, if it is admitted. Otherwise, why not.
  std::string text;
  /// The key is an invitation's, and may only pair.
  bool invited = false;
  /// Each of its requests needs the gate's permit.
  bool guest = false;
};

/// Decides who gets in. Membership is itself kept as tuples, which the gate reads.
class Gate {
 public:
  virtual ~Gate() = default;

  /// Passes are looked up again whenever this space changes.
  [[nodiscard]] virtual std::string space() const = 0;
  virtual Pass pass(Table& table, const wire::PublicKey& key) = 0;
  /// Spends an invitation that has just been admitted. Throws `wire::Error`.
  virtual wire::Paired pair(Engine& engine, const wire::PublicKey& invitation,
                            const wire::Pair& request) = 0;
  /// Throws `wire::Error` unless this guest may make the request.
  virtual void permit(const Pass& /*guest*/, const wire::RequestBody& /*request*/,
                      Engine& /*engine*/, const BlobService& /*blobs*/) {
    throw wire::Error(wire::Code::refused, "this server has no guests");
  }
};

}  // namespace skep::space
