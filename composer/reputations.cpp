#include "composer/reputations.hpp"

namespace skep::composer {
namespace {

constexpr wire::Duration kGatherTime = std::chrono::seconds(5);

}  // namespace

void Reputations::note(const Device& device, const client::Reputation& news) {
  client::Reputation& sum = unwritten_[device];
  sum = {sum.right + news.right, sum.late + news.late, sum.wrong + news.wrong};
  if (!news.clean()) return flush();
  if (!timer_.running()) timer_.start(kGatherTime, [this] { flush(); });
}

void Reputations::flush() {
  for (const auto& [device, news] : std::exchange(unwritten_, {})) write(device, news);
}

void Reputations::write(const Device& device, const client::Reputation& news) {
  const auto update = [this, device, news](wire::Expected<wire::Page> page) {
    if (!page || (page->entries.empty() && news.clean())) return;
    const wire::Entry entry = page->entries.empty() ? wire::Entry() : page->entries.front();
    auto reputation =
        client::body_of<client::Reputation>(entry.tuple).value_or(client::Reputation());
    // Only time ends a bar. Reports that were already on their way must not wear it down.
    if (reputation.barred(device.guest)) return;
    reputation.add(news);
    wire::Put put = client::put_keyed(client::kReputationsSpace, device.name, reputation);
    put.ttl = client::kReputationLifetime;
    grid_.root().commit(
        {.guards = {wire::HasVersion{client::kReputationsSpace, device.name, entry.id}},
         .changes = {put}},
        lifetime_.bind([this, device, news](const wire::Expected<wire::Applied>& applied) {
          if (applied.failed_with(wire::Code::conflict)) write(device, news);
        }));
  };
  grid_.root().call(client::read_key(client::kReputationsSpace, device.name),
                    lifetime_.bind(update));
}

}  // namespace skep::composer
