#include "node/pilot_rules.hpp"

#include <set>

#include "client/job_tuples.hpp"
#include "client/reputation.hpp"
#include "node/members.hpp"
#include "wire/match.hpp"

namespace skep::node {
namespace {

void demand(bool allowed) {
  if (!allowed)
    throw wire::Error(wire::Code::refused,
                      "this is a pilot's key, which can only do the tasks that it is given");
}

class PilotRules {
 public:
  PilotRules(const std::string& pilot, const wire::PublicKey& key, space::Engine& engine)
      : pilot_(pilot), key_(key), engine_(engine) {}

  void operator()(const wire::Read& read) {
    if (is_public(read.space) || (read.space == client::kMembersSpace && launches())) return;
    if (read.space == client::kReputationsSpace) return demand(read.key == pilot_);
    const bool letters =
        !read.match.empty() && read.match.front().literal() != nullptr &&
        *read.match.front().literal() == wire::Value(std::string(client::Letter::kType));
    demand(letters || read.key == client::kOrderKey || is_a_tasks_own(read.key));
    require_run_with(read.space);
  }

  void operator()(const wire::Await& await) const { demand(is_public(await.space)); }

  void operator()(const wire::Claim& claim) const {
    demand(claim.seize.empty());
    for (const std::string& space : claim.spaces) {
      demand(space.starts_with(client::kTaskSpacePrefix));
      const auto patch = find_body<client::Patch>(engine_.table(), client::kPatchesSpace,
                                                  space.substr(client::kTaskSpacePrefix.size()));
      // A run's tasks go with its patch, so one that has just ended is passed over.
      demand(patch ? is_named_in(patch->terms.needs)
                   : engine_.table().find_space(space) == nullptr);
    }
  }

  void operator()(const wire::Renew& renew) const {
    for (const wire::ClaimId claim : renew.claims) demand(is_own(claim));
  }

  void operator()(const wire::Batch& batch) {
    for (const wire::Change& change : batch.changes) {
      std::visit(
          wire::Match{[&](const wire::Put& put) { permit(put); },
                      [&](const wire::Remove& remove) { permit(remove); },
                      [&](const wire::Complete& complete) { demand(is_own(complete.claim)); },
                      [&](const wire::Release& release) { demand(is_own(release.claim)); },
                      [](const auto& /*other*/) { demand(false); }},
          change);
    }
  }

  void operator()(const wire::BlobRead& /*read*/) const {}

  template <class Request>
  void operator()(const Request& request) const {
    constexpr bool kIsUpload = requires { request.upload; };
    demand(kIsUpload);
  }

 private:
  static bool is_public(const std::string& space) {
    return space == client::kPatchesSpace || space == client::kPresenceSpace ||
           space == client::kServersSpace;
  }

  static bool is_about_devices(const std::string& space) {
    return space == client::kPresenceSpace || space == client::kProfilesSpace;
  }

  static bool is_a_tasks_own(const std::string& key) {
    return key.starts_with("checkpoint.") || key.starts_with("news.");
  }

  [[nodiscard]] bool is_named_in(const client::Needs& needs) const {
    return needs.on.empty() || std::ranges::count(needs.on, pilot_) > 0;
  }

  [[nodiscard]] bool is_own(wire::ClaimId claim) const { return engine_.may_use(claim, pilot_); }

  [[nodiscard]] std::optional<client::Member> member_under(const std::string& key) const {
    return find_body<client::Member>(engine_.table(), client::kMembersSpace, key);
  }

  [[nodiscard]] bool launches() const {
    return member_under(key_.hex()).value_or(client::Member()).launcher;
  }

  /// `space` is a job's, or a run's for its reports. The run is under way, and open to this pilot.
  void require_run_with(const std::string& space) {
    if (open_spaces_.contains(space)) return;
    std::optional<client::Run> run;
    space::Table::scan(
        *engine_.table().find_space(client::kTicketsSpace), {}, {}, true,
        [&](space::Stored& tuple) {
          const auto ticket = client::body_of<client::Ticket>(tuple.tuple);
          if (ticket && (ticket->run.job_space() == space || ticket->run.report_space() == space))
            run = ticket->run;
          return !run;
        });
    const auto record =
        run ? find_body<client::Record>(engine_.table(), client::kJobsSpace, run->job)
            : std::nullopt;
    if (!record) throw wire::Error(wire::Code::no_space, "that is no run that is under way");
    demand(is_named_in(record->terms.needs));
    open_spaces_.insert(space);
  }

  void permit(const wire::Put& put) {
    if (is_about_devices(put.space)) return permit_presence(put);
    if (put.space == client::kMembersSpace) return permit_membership(put);
    if (const auto report = client::body_of<client::Report>(put.tuple)) {
      demand(put.space.starts_with(client::kReportSpacePrefix) && report->pilot &&
             report->result.device == pilot_ && put.keep);
    } else {
      demand(is_a_tasks_own(put.key) && (client::body_of<client::Checkpoint>(put.tuple) ||
                                         client::body_of<client::News>(put.tuple)));
    }
    require_run_with(put.space);
  }

  void permit(const wire::Remove& remove) {
    if (is_about_devices(remove.space) || remove.space == client::kReputationsSpace)
      return demand((remove.key == pilot_ && remove.space == client::kPresenceSpace) ||
                    revoked_.contains(remove.key));
    if (remove.space == client::kMembersSpace) {
      const auto invited = find_body<client::Invited>(engine_.table(), remove.space, remove.key);
      return demand(invited && invited->inviter == pilot_);
    }
    demand(is_a_tasks_own(remove.key));
    require_run_with(remove.space);
  }

  void permit_presence(const wire::Put& put) const {
    const auto presence = client::body_of<client::Presence>(put.tuple);
    demand(presence && put.key == pilot_ && presence->name == pilot_ && presence->pilot &&
           presence->only_executes());
  }

  void permit_membership(const wire::Put& put) {
    demand(launches());
    if (const auto invited = client::body_of<client::Invited>(put.tuple)) {
      // Under any other key it could be a phone's.
      wire::PublicKey::from_hex(put.key);
      return demand(invited->pilot && !invited->launcher && !invited->guest &&
                    invited->inviter == pilot_ &&
                    space::Table::find(*engine_.table().find_space(put.space), put.key) == nullptr);
    }
    auto member = member_under(put.key);
    demand(member && member->pilot && (member->inviter == pilot_ || member->name == pilot_) &&
           !put.ttl && !put.fleeting);
    member->revoked = true;
    demand(put.tuple == client::put_keyed(put.space, put.key, *member).tuple);
    revoked_.insert(member->name);
  }

  const std::string& pilot_;
  const wire::PublicKey& key_;
  space::Engine& engine_;
  /// What this request has shown so far: spaces that it may use, and devices that it revokes.
  std::set<std::string> open_spaces_;
  std::set<std::string> revoked_;
};

}  // namespace

void permit_pilot(const std::string& pilot, const wire::PublicKey& key,
                  const wire::RequestBody& request, space::Engine& engine) {
  PilotRules rules(pilot, key, engine);
  std::visit(rules, request);
}

}  // namespace skep::node
