// Cutting devices off.

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <set>

#include "client/client.hpp"
#include "client/evacuation.hpp"
#include "client/job_tuples.hpp"
#include "client/reputation.hpp"

namespace skep::client {
namespace {

constexpr std::size_t kMostJobsNamed = 20;

struct Listed {
  std::string key;
  Member member;
  wire::Duration age{};
};

/// The members as they stand now, with the revoked ones.
class Roll {
 public:
  explicit Roll(Connection& connection) {
    for (wire::Entry& entry : connection.list(connection.root(), read_now(kMembersSpace))) {
      if (auto member = body_of<Member>(entry.tuple))
        members_.push_back({entry.key, std::move(*member), entry.age});
      const auto invited = body_of<Invited>(entry.tuple);
      if (invited && invited->used_by.empty()) invitations_.emplace(invited->inviter, entry.key);
    }
    std::ranges::stable_sort(members_, std::greater(), &Listed::age);
  }

  [[nodiscard]] const Listed& named(const std::string& name) const {
    const auto found = std::ranges::find_if(members_, [&](const Listed& one) {
      return !one.member.revoked && one.member.name == name;
    });
    if (found != members_.end()) return *found;
    throw wire::BadInput(fmt::format("there is no device named {}; `skep devices` lists them",
                                     wire::printable(name)));
  }

  /// The member under `key`, and all who go with it, unless they are revoked already.
  [[nodiscard]] std::vector<Listed> going_with(const std::string& key, const std::string& caller,
                                               bool keep_invited) const {
    // A name can be used again, so it stands for its latest bearer as of each one's pairing.
    std::map<std::string, bool> goes;
    std::vector<Listed> going;
    for (const Listed& one : members_) {
      const Member& member = one.member;
      const bool follows = goes[member.inviter] && member.name != caller &&
                           (!keep_invited || member.guest || member.pilot);
      goes[member.name] = one.key == key || follows;
      if (goes[member.name] && !member.revoked) going.push_back(one);
    }
    return going;
  }

  void withdraw_invitations(const std::string& inviter, wire::Batch& batch) const {
    for (auto [next, end] = invitations_.equal_range(inviter); next != end; ++next)
      batch.changes.emplace_back(wire::Remove{kMembersSpace, next->second});
  }

 private:
  /// The oldest first.
  std::vector<Listed> members_;
  std::multimap<std::string, std::string> invitations_;
};

[[noreturn]] void refuse_to_lose(const std::string& server, std::vector<std::string> jobs,
                                 const std::string& why) {
  const std::string count = wire::plural(std::ssize(jobs), "job");
  if (jobs.size() > kMostJobsNamed) {
    jobs.resize(kMostJobsNamed);
    jobs.emplace_back("...");
  }
  throw wire::Error(wire::Code::failed, fmt::format("nothing is revoked: {} holds {} that would be "
                                                    "lost ({}), because {}. Try again when it is "
                                                    "running, or give --force",
                                                    server, count, fmt::join(jobs, ", "), why));
}

/// Moves the server's jobs to the root, and adds to `batch` what takes it out of the grid.
void see_off(const Listed& listed, Connection& connection, const RevokeOptions& options,
             wire::Batch& batch, Revoked& outcome) {
  const wire::ServerId server = wire::PublicKey::from_hex(listed.key).server_id();
  const Evacuation left = evacuate(connection, server);
  if (!left.stranded.empty() && !options.force)
    refuse_to_lose(listed.member.name, left.stranded, left.why);
  outcome.moved.insert(outcome.moved.end(), left.moved.begin(), left.moved.end());
  outcome.lost.insert(outcome.lost.end(), left.stranded.begin(), left.stranded.end());
  batch.changes.emplace_back(
      put_keyed(kServersSpace, listed.key, Departed{server, listed.member.name}));
  for (const std::string& id : jobs_on(connection, server))
    batch.changes.emplace_back(wire::Remove{kJobsSpace, id});
  for (const Patch& patch :
       bodies_of<Patch>(connection.list(connection.root(), read_now(kPatchesSpace)))) {
    if (patch.run.results == server)
      std::ranges::move(clear_work(patch.run).changes, std::back_inserter(batch.changes));
  }
}

}  // namespace

Revoked Client::revoke(const std::string& name, const RevokeOptions& options) const {
  const std::string caller = this->name();
  Roll roll(*connection_);
  const Listed target = roll.named(name);
  if (!target.member.phone &&
      wire::PublicKey::from_hex(target.key).server_id() == connection_->root())
    throw wire::BadInput(fmt::format("{} is the root, which cannot be revoked", name));

  Revoked outcome;
  // One of them may have invited another at the last moment.
  for (;; roll = Roll(*connection_)) {
    const std::vector<Listed> going =
        roll.going_with(target.key, caller == name ? "" : caller, options.keep_invited);
    if (going.empty()) return outcome;
    wire::Batch batch{.urgent = true};
    for (Listed one : going) {
      if (connection_->find(connection_->root(), kServersSpace, one.key))
        see_off(one, *connection_, options, batch, outcome);
      if (one.key != target.key) outcome.invited.push_back(one.member.name);
      one.member.revoked = true;
      batch.changes.emplace_back(put_keyed(kMembersSpace, one.key, one.member));
      roll.withdraw_invitations(one.member.name, batch);
      for (const std::string& space : {kPresenceSpace, kProfilesSpace, kReputationsSpace})
        batch.changes.emplace_back(wire::Remove{space, one.member.name});
    }
    connection_->commit(connection_->root(), std::move(batch));
    if (name == caller) return outcome;
  }
}

}  // namespace skep::client
