// The composers of a hive: the root's, and those of workers that have come to its help.

#include "jobs/planner.hpp"
#include "sim/bee.hpp"
#include "sim/hive.hpp"

namespace skep::sim {

void Hive::compose_soon(Job& job) {
  if (setting.scenario.composing == 0) return composed(job, std::exchange(job.uncomposed, 0));
  if (job.composing || job.uncomposed == 0) return;
  job.composing = true;
  composer_of(job.helper).waiting.emplace_back(&job, calendar.now());
  start_calls(job.helper);
}

void Hive::start_calls(std::optional<std::size_t> helper) {
  Composer& desk = composer_of(helper);
  for (; desk.calls < composer::kCallsAtOnce && !desk.waiting.empty(); ++desk.calls) {
    Job& job = *desk.waiting.front().first;
    const wire::Duration waited = calendar.now() - desk.waiting.front().second;
    desk.waiting.pop_front();
    const std::int64_t results = std::exchange(job.uncomposed, 0);
    const double work = static_cast<double>(results) * job.cost.work * setting.scenario.composing;
    const wire::Duration time =
        helper ? wire::to_duration(work / setting.speed_of(*helper)) + 4 * one_way_
               : wire::to_duration(work);
    calendar.after(time, [=, this, &desk, &job] {
      --desk.calls;
      job.composing = false;
      desk.tremble.worked(time);
      if (!helper && arm.tremble &&
          desk.tremble.waited(waited, desk.waiting.size() + 2, calendar.now()))
        call_for_help();
      composed(job, results);
      compose_soon(job);
      start_calls(helper);
    });
  }
}

void Hive::composed(Job& job, std::int64_t results) {
  job.left -= results;
  if (job.left == 0) {
    if (job.helper) bees_[*job.helper]->set_helping(false);
    return finish(job);
  }
  if (calendar.now() - job.told < jobs::kOutlookInterval) return;
  client::Outlook now = job.patch->outlook;
  now.tasks = job.left;
  if (jobs::worth_telling(job.patch->outlook, now)) tell(job, *job.patch);
}

void Hive::call_for_help() {
  std::vector<Job*> own;
  for (const WorkSpace& space : spaces_)
    std::ranges::copy_if(space.jobs, std::back_inserter(own),
                         [](const Job* job) { return !job->helper; });
  const std::size_t helper = chance.below(bees_.size());
  if (own.empty() || !bees_[helper]->online() || bees_[helper]->helping()) return;
  Job& job = *own[chance.below(own.size())];
  job.helper = helper;
  bees_[helper]->set_helping(true);
  composer_of(helper).tremble.begin_helping(calendar.now());
  if (std::erase_if(composer_of(std::nullopt).waiting,
                    [&](const auto& entry) { return entry.first == &job; }) > 0) {
    job.composing = false;
    compose_soon(job);
  }
  review_help(job, helper);
}

void Hive::review_help(Job& job, std::size_t helper) {
  calendar.after(composer::Tremble::kReview, [this, &job, helper] {
    if (job.turnaround) return;
    if (!composer_of(helper).tremble.pile_is_gone(calendar.now())) return review_help(job, helper);
    job.helper.reset();
    bees_[helper]->set_helping(false);
  });
}

}  // namespace skep::sim
