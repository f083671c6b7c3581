#include "kernels/factor/agenda.hpp"

#include <algorithm>

#include "jobs/factor/shapes.hpp"
#include "jobs/factor/tuning.hpp"
#include "kernels/factor/schedule.hpp"

namespace skep::kernels::factor {
namespace {

/// One search serves every occurrence of a composite in its line.
std::vector<std::string> without_repeats(std::vector<std::string> sorted) {
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

}  // namespace

void Agenda::take(const client::Result& result, client::Step& step) {
  const auto is_its = [&](const auto& entry) { return entry.stage == result.stage; };
  if (std::any_of(waves.begin(), waves.end(), is_its)) return take_batch(result, step);

  const auto open = std::find_if(searches.begin(), searches.end(), is_its);
  if (open == searches.end()) return;
  const std::optional<Factors> factors = wire::from_value<SearchResult>(result.value).factors;
  if (!factors) return;

  const Search search = std::move(*open);
  searches.erase(open);
  step.closed.push_back(result.stage);
  const jobs::factor::News news = jobs::factor::Split{search.line, search.plan.composite, *factors};
  step.parts.push_back({.value = wire::to_value(news)});

  // A curve that missed the primes of a number has missed those of its divisors.
  const std::int64_t next_curve = curve_after(search.plan, result.task);
  for (std::string& composite : without_repeats(factors->composites)) {
    searches.push_back({.line = search.line, .plan = {std::move(composite), next_curve}});
  }
}

void Agenda::take_batch(const client::Result& result, client::Step& step) {
  const auto batch = wire::from_value<BatchResult>(result.value);
  const jobs::factor::News news = jobs::factor::Lines{batch.begin, batch.end};
  step.parts.push_back({.value = wire::to_value(news), .pieces = result.outputs});

  std::int64_t line = batch.begin;
  for (const std::vector<std::string>& composites : batch.unfinished) {
    for (std::string& composite : without_repeats(composites)) {
      const std::int64_t next_curve = jobs::factor::batch_curves(composite.size());
      searches.push_back({.line = line, .plan = {std::move(composite), next_curve}});
    }
    ++line;
  }
}

void Agenda::end_stage(std::int64_t stage) {
  std::erase_if(waves, [&](const Wave& wave) { return wave.stage == stage; });
}

void Agenda::open_stages(std::span<const Block> blocks, client::Step& step) {
  open_searches(step);
  while (next_block < blocks.size() && backlog() < jobs::factor::kBacklogDigits) {
    open_wave(blocks, step);
  }
}

void Agenda::open_searches(client::Step& step) {
  // Earlier lines go first, because they hold up the output.
  std::stable_sort(searches.begin(), searches.end(), [](const Search& a, const Search& b) {
    return std::pair(!a.stage, a.line) < std::pair(!b.stage, b.line);
  });
  std::size_t count = 0;
  std::int64_t digits = 0;
  for (Search& search : searches) {
    if (count++ == jobs::factor::kMaxSearches || digits >= jobs::factor::kSearchDigits) return;
    digits += std::ssize(search.plan.composite);
    if (search.stage) continue;
    search.stage = step.open({.plan = wire::to_value(Plan(search.plan)),
                              .window = window,
                              .checking = client::Checking::all});
  }
}

void Agenda::open_wave(std::span<const Block> blocks, client::Step& step) {
  std::span<const Block> rest = blocks.subspan(next_block);
  WavePlan plan{.cuts = {next_byte}};
  Wave wave;
  Block all;
  while (!rest.empty() && wave.large_digits < jobs::factor::kWaveDigits) {
    const Block batch = pop_batch(rest, limits);
    all += batch;
    next_byte += batch.bytes;
    plan.cuts.push_back(next_byte);
    wave.large_digits += batch.large_digits;
  }
  next_block = blocks.size() - rest.size();
  const std::int64_t tasks = std::ssize(plan.cuts) - 1;
  const client::Cost whole = cost_of(all);
  step.work_later = 0;
  for (const Block& block : rest) step.work_later += cost_of(block).work;
  wave.stage = step.open({.plan = wire::to_value(Plan(plan)),
                          .tasks = tasks,
                          .checking = client::Checking::sample,
                          .cost = {whole.work / static_cast<double>(tasks), whole.bytes / tasks}});
  waves.push_back(wave);
}

std::int64_t Agenda::backlog() const {
  std::int64_t digits = 0;
  for (const Wave& wave : waves) digits += wave.large_digits;
  for (const Search& search : searches) {
    if (!search.stage) digits += std::ssize(search.plan.composite);
  }
  return digits;
}

}  // namespace skep::kernels::factor
