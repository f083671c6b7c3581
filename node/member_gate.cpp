#include "node/member_gate.hpp"

#include "client/job_tuples.hpp"
#include "node/guest_rules.hpp"
#include "node/pilot_rules.hpp"

namespace skep::node {

std::string MemberGate::space() const { return client::kMembersSpace; }

void MemberGate::permit(const space::Pass& pass, const wire::PublicKey& key,
                        const wire::RequestBody& request, space::Engine& engine,
                        const space::BlobService& blobs) {
  if (pass.guest) return permit_guest(pass.text, request, engine, blobs);
  permit_pilot(pass.text, key, request, engine);
}

bool MemberGate::takes_part(const wire::RequestBody& request) const {
  if (const auto* claim = std::get_if<wire::Claim>(&request)) {
    return std::ranges::any_of(claim->spaces, [](const std::string& space) {
      return space == client::kTicketsSpace || space.starts_with(client::kTaskSpacePrefix);
    });
  }
  const auto* batch = std::get_if<wire::Batch>(&request);
  return batch != nullptr && std::ranges::any_of(batch->changes, [](const wire::Change& change) {
           const auto* put = std::get_if<wire::Put>(&change);
           return put != nullptr && put->space == client::kPresenceSpace;
         });
}

}  // namespace skep::node
