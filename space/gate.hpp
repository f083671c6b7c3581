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
  /// With either of these, each of its requests needs the gate's permit.
  bool guest = false;
  bool pilot = false;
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
  /// Throws `wire::Error` unless this guest or pilot may make the request.
  virtual void permit(const Pass& /*pass*/, const wire::PublicKey& /*key*/,
                      const wire::RequestBody& /*request*/, Engine& /*engine*/,
                      const BlobService& /*blobs*/) {
    throw wire::Error(wire::Code::refused, "this server has no guests");
  }
  /// Only a device that takes part in jobs makes such a request, and it must speak the newest
  /// protocol.
  [[nodiscard]] virtual bool takes_part(const wire::RequestBody& /*request*/) const {
    return false;
  }
};

}  // namespace skep::space
