#include "jobs/desk/clerk.hpp"

#include <thread>

#include "client/drivers.hpp"
#include "client/job_tuples.hpp"
#include "client/shapes.hpp"
#include "wire/expected.hpp"
#include "wire/keys.hpp"

namespace skep::jobs::desk {
namespace {

/// For a receipt that nobody collects.
constexpr wire::Duration kReceiptLifetime = std::chrono::days(1);

/// Its label, a random number, is that of its receipt too.
struct Errand {
  SKEP_TYPE(errand)
  Submission submission;
  SKEP_FIELDS(submission)
};

struct Receipt {
  SKEP_TYPE(receipt)
  Accepted accepted;
  std::optional<wire::Failure> failure;
  SKEP_FIELDS(accepted, failure)
};

void run_next_errand(const Desk& desk, const client::Space& space) {
  client::Claim claim = space.claim(client::every<Errand>()).value();
  auto outcome = wire::attempt(
      [&] { return submit(desk, wire::from_value<Errand>(claim.tuple()[2]).submission); });
  if (client::ThreadDriver::Patience::is_over()) return;
  if (outcome.failed_with(wire::Code::interrupted))
    outcome =
        wire::Error(wire::Code::unreachable, "a server that the job needs has stopped answering");
  const Receipt receipt =
      outcome ? Receipt{*outcome} : Receipt{{}, {{outcome.error().code(), outcome.error().what()}}};
  space.out(client::tuple_of(receipt, claim.tuple()[1]), kReceiptLifetime);
  claim.complete();
}

}  // namespace

Accepted submit_through_clerk(const client::Client& client, Submission submission) {
  // With an id, an errand that is run again after a crash makes no second job.
  const bool named = !submission.id.empty();
  if (!named) submission.id = client::make_job_id(wire::random_number());
  const client::Space space = client.space(kDeskSpace);
  const std::int64_t label = wire::random_number();
  space.out(client::tuple_of(Errand{std::move(submission)}, label));
  auto receipt = wire::from_value<Receipt>(space.in(client::every<Receipt>(label)).value()[2]);
  if (receipt.failure) throw wire::Error(receipt.failure->code, receipt.failure->message);
  return {receipt.accepted.id, named && receipt.accepted.repeated};
}

Clerk::~Clerk() {
  connection_of(desk_.client).driver().publish([this] { stopping_ = true; });
  thread_.join();
}

void Clerk::work() const {
  const client::ThreadDriver::Patience patience([this] { return stopping_.load(); });
  for (const client::Space space = desk_.client.space(kDeskSpace); !stopping_;) {
    try {
      run_next_errand(desk_, space);
    } catch (const wire::Error& error) {
      if (error.code() == wire::Code::interrupted) return;
      wire::log_warning(std::string("the clerk: ") + error.what());
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

}  // namespace skep::jobs::desk
