#pragma once

#include "space/gate.hpp"

namespace skep::node {

/// What the gates of the root and of further servers have in common.
class MemberGate : public space::Gate {
 public:
  [[nodiscard]] std::string space() const override;
  void permit(const space::Pass& pass, const wire::PublicKey& key, const wire::RequestBody& request,
              space::Engine& engine, const space::BlobService& blobs) override;
  [[nodiscard]] bool takes_part(const wire::RequestBody& request) const override;
};

}  // namespace skep::node
