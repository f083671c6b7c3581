#include "node/guest_rules.hpp"

#include "client/job_tuples.hpp"
#include "client/reputation.hpp"
#include "node/members.hpp"
#include "wire/codec.hpp"

namespace skep::node {
namespace {

constexpr std::int64_t kMostGuestTasks = 256;
constexpr wire::Duration kLongestGuestLease = std::chrono::minutes(1);
constexpr std::size_t kGuestPresenceBytes = 8 << 10;

void require(bool allowed) {
  if (!allowed)
    throw wire::Error(wire::Code::refused,
                      "this device is a guest, which can only lend its processor");
}

/// An honest guest meets this too, when its lease runs out during a transfer.
void require_task(bool held) {
  if (!held)
    throw wire::Error(wire::Code::lapsed, "a guest can move data only for a task that it holds");
}

class GuestRules {
 public:
  GuestRules(const std::string& guest, space::Engine& engine, const space::BlobService& blobs)
      : guest_(guest), engine_(engine), blobs_(blobs) {}

  void operator()(const wire::Read& read) const {
    const bool about_itself =
        read.space == client::kPresenceSpace || read.space == client::kReputationsSpace;
    require(read.space == client::kGuestPatchesSpace || (about_itself && read.key == guest_));
  }

  void operator()(const wire::Await& await) const {
    require(await.space == client::kGuestPatchesSpace);
  }

  void operator()(const wire::Claim& claim) const {
    require(!is_barred() && claim.seize.empty() && claim.lease <= kLongestGuestLease &&
            claim.limit <= kMostGuestTasks - std::ssize(engine_.held_by(guest_)));
    for (const std::string& space : claim.spaces) {
      const auto patch = patch_named_by(space);
      require(
          patch && patch->run.task_space() == space &&
          std::ranges::count(patch->excluded, guest_) == 0 &&
          (patch->terms.needs.on.empty() || std::ranges::count(patch->terms.needs.on, guest_) > 0));
    }
  }

  void operator()(const wire::Renew& renew) const {
    require(!is_barred());
    for (const wire::ClaimId claim : renew.claims) require_own(claim);
  }

  void operator()(const wire::Batch& batch) const {
    require(!batch.urgent);
    for (const wire::Guard& guard : batch.guards) {
      if (const auto* holds = std::get_if<wire::Holds>(&guard)) {
        require_own(holds->claim);
        continue;
      }
      const auto* version = std::get_if<wire::HasVersion>(&guard);
      require(version != nullptr && version->space == client::kPresenceSpace &&
              version->key == guest_);
    }
    for (const wire::Change& change : batch.changes) {
      if (const auto* put = std::get_if<wire::Put>(&change)) {
        const bool presence =
            put->space == client::kPresenceSpace || put->space == client::kProfilesSpace;
        presence ? permit_presence(*put) : permit_report(*put, batch.unpin);
      } else if (const auto* complete = std::get_if<wire::Complete>(&change)) {
        require_own(complete->claim);
      } else if (const auto* release = std::get_if<wire::Release>(&change)) {
        require_own(release->claim);
      } else {
        const auto* remove = std::get_if<wire::Remove>(&change);
        require(remove != nullptr && remove->space == client::kPresenceSpace &&
                remove->key == guest_);
      }
    }
  }

  void operator()(const wire::BlobRead& read) const {
    require_task(std::ranges::any_of(engine_.held_by(guest_), [&](const space::Stored* task) {
      return std::ranges::count(space::blobs_in(task->tuple), read.blob) > 0;
    }));
  }

  template <class Request>
  void operator()(const Request& request) const {
    constexpr bool kIsUpload = requires { request.upload; };
    require(kIsUpload);
    require_task(!engine_.held_by(guest_).empty());
  }

 private:
  /// A run's spaces end in its key, which has one dot.
  [[nodiscard]] std::optional<client::Patch> patch_named_by(const std::string& space) const {
    const std::vector<std::string> parts = wire::split(space, '.');
    if (parts.size() != 4) return std::nullopt;
    return find_body<client::Patch>(engine_.table(), client::kGuestPatchesSpace,
                                    parts[2] + "." + parts[3]);
  }

  [[nodiscard]] bool is_barred() const {
    const auto reputation =
        find_body<client::Reputation>(engine_.table(), client::kReputationsSpace, guest_);
    return reputation && reputation->barred(true);
  }

  void require_own(wire::ClaimId claim) const { require(engine_.may_use(claim, guest_)); }

  void permit_presence(const wire::Put& put) const {
    const auto presence = client::body_of<client::Presence>(put.tuple);
    require(presence && put.key == guest_ && presence->name == guest_ && presence->guest &&
            presence->only_executes() && presence->condition.trust <= client::kGuestTrust &&
            space::blobs_in(put.tuple).empty() &&
            wire::checked_size(put.tuple) <= kGuestPresenceBytes);
  }

  void permit_report(const wire::Put& put, const std::vector<wire::PinId>& pins) const {
    const auto report = client::body_of<client::Report>(put.tuple);
    require(report && report->guest && report->result.device == guest_ && !put.ttl &&
            !put.fleeting && put.keep);
    const auto patch = patch_named_by(put.space);
    if (!patch) throw wire::Error(wire::Code::no_space, "that is no run that guests may work on");
    const wire::Put proper = client::put_report(patch->run, *report);
    require(put.space == proper.space && put.key == proper.key);

    const auto reported = [&](const space::Stored* task) {
      return task->space->name == patch->run.task_space() &&
             task->key == client::task_key(report->result.stage, report->result.task);
    };
    if (std::ranges::none_of(engine_.held_by(guest_), reported)) {
      throw wire::Error(wire::Code::lapsed, "a guest can report only on a task that it holds");
    }
    for (const wire::BlobRef& blob : space::blobs_in(put.tuple)) {
      if (blob.server != patch->run.results || !blobs_.was_sent_in_full(pins, blob.hash)) {
        throw wire::Error(wire::Code::missing_blob,
                          "a guest can name only blobs that it has just uploaded");
      }
    }
  }

  const std::string& guest_;
  space::Engine& engine_;
  const space::BlobService& blobs_;
};

}  // namespace

void permit_guest(const std::string& guest, const wire::RequestBody& request, space::Engine& engine,
                  const space::BlobService& blobs) {
  std::visit(GuestRules(guest, engine, blobs), request);
}

}  // namespace skep::node
