#include "worker/spares.hpp"

#include "client/listing.hpp"

namespace skep::worker {
namespace {

/// The right to a spare copy lasts this many of the slowest device's tasks, in case its holder
/// vanishes.
constexpr double kSpareLifetimes = 4;

class SpareSearch {
 public:
  SpareSearch(client::Grid& grid, const Forager& forager, const client::Patch& patch,
              std::function<void(client::Offer)> found)
      : grid_(grid),
        run_(patch.run),
        lifetime_(wire::to_duration(kSpareLifetimes * patch.outlook.slowest)),
        found_(std::move(found)) {
    wire::Read read = client::read_now(run_.task_space());
    read.claimed = true;
    read.limit = kMostInspected;
    step_ =
        grid.at(run_.work).ask(std::move(read), [this, &forager](wire::Expected<wire::Page> page) {
          if (!page) return;
          std::vector<Straggler> stragglers;
          for (const wire::Entry& entry : page->entries) {
            auto offer = client::body_of<client::Offer>(entry.tuple);
            if (!offer || !entry.held || !entry.note || offer->alone) continue;
            stragglers.push_back({wire::to_seconds(*entry.held), *entry.note});
            offers_.push_back(std::move(*offer));
          }
          order_ = forager.spare_order(run_, stragglers);
          try_from(0);
        });
  }

 private:
  void try_from(std::size_t place) {
    if (place == order_.size()) return;
    const client::Offer& offer = offers_[order_[place]];
    const std::string key = "spare." + client::task_key(offer.stage, offer.index);
    wire::Put put = client::put_keyed(run_.job_space(), key, client::Spare{grid_.name()});
    put.ttl = lifetime_;
    put.fleeting = true;
    step_ = grid_.at(run_.results)
                .ask(wire::Batch{{wire::HasVersion{run_.job_space(), key}}, {std::move(put)}},
                     [this, place](const wire::Expected<wire::Applied>& won) {
                       if (won.failed_with(wire::Code::conflict)) return try_from(place + 1);
                       if (won) std::function{found_}(offers_[order_[place]]);
                     });
  }

  client::Grid& grid_;
  client::Run run_;
  wire::Duration lifetime_;
  std::function<void(client::Offer)> found_;
  std::vector<client::Offer> offers_;
  std::vector<std::size_t> order_;
  client::Handle step_;
};

}  // namespace

client::Handle find_spare(client::Grid& grid, const Forager& forager, const client::Patch& patch,
                          std::function<void(client::Offer)> found) {
  return std::make_shared<SpareSearch>(grid, forager, patch, std::move(found));
}

}  // namespace skep::worker
