#include "client/job_tuples.hpp"

#include <fmt/core.h>

namespace skep::client {

bool is_built_in(std::string_view kind) {
  return kind == "factor" || kind == "fft" || kind == "matmul" || kind == kCommandKind;
}

bool is_cold(std::string_view space, const wire::Tuple& tuple) {
  const auto* type = space.starts_with("skep.job.") ? tuple.front().get_if<std::string>() : nullptr;
  return type != nullptr && (*type == Answer::kType || *type == Hold::kType ||
                             *type == Failures::kType || *type == Posted::kType);
}

std::string make_job_id(std::int64_t random) {
  constexpr std::string_view kAlphabet = "abcdefghjkmnpqrstuvwxyz23456789";
  constexpr std::uint64_t kLetters = 23;
  auto rest = static_cast<std::uint64_t>(random);
  std::string id;
  while (id.size() < 6) {
    const std::uint64_t base = id.empty() ? kLetters : kAlphabet.size();
    id += kAlphabet[static_cast<std::size_t>(rest % base)];
    rest /= base;
  }
  return id;
}

std::string task_key(std::int64_t stage, std::int64_t index) {
  return fmt::format("{}.{}", stage, index);
}

wire::Put put_offer(const Run& run, const Offer& offer, bool keep) {
  wire::Put put{.space = run.task_space(),
                .tuple = tuple_of(offer, offer.stage),
                .key = task_key(offer.stage, offer.index),
                .keep = keep,
                .shun = offer.shunned,
                .shun_for = offer.shunned.empty() ? wire::Duration() : kWaitForUntried};
  if (offer.second_opinion) put.shun_for = wire::limits::kLongest;
  // A task that has been in trouble is for whoever can get it done.
  if (!offer.task.device.empty() && offer.generation == 0) {
    put.favour = offer.task.device;
    put.shun_for = offer.task.reserved;
  }
  return put;
}

wire::Put put_report(const Run& run, const Report& report) {
  std::string key =
      fmt::format("{}.{}", task_key(report.result.stage, report.result.task), report.generation);
  if (report.verdict != Verdict::done) {
    key += fmt::format(".{}.{}", wire::name_of(report.verdict), report.result.device);
  }
  wire::Put put = put_keyed(run.report_space(), key, report);
  put.keep = true;
  return put;
}

void add_run(wire::Batch& batch, const Run& run) {
  batch.changes.emplace_back(wire::MakeSpace{run.report_space()});
  batch.changes.emplace_back(put_keyed(kTicketsSpace, run.key(), Ticket{run}));
}

wire::Batch save_record(const Record& record, wire::TupleId version) {
  const Run& run = record.run;
  wire::Batch batch{.guards = {wire::HasVersion{kJobsSpace, run.job, version}}};
  wire::Put put = put_keyed(kJobsSpace, run.job, record);
  const std::optional<wire::Duration> keep =
      record.fetched ? record.terms.keep.value_or(kRetention) : record.terms.keep;
  if (is_final(record.state)) put.ttl = keep;
  batch.changes.emplace_back(std::move(put));
  if (is_final(record.state)) {
    batch.changes.emplace_back(wire::DropSpace{run.report_space()});
    batch.changes.emplace_back(wire::MakeSpace{run.job_space(), keep});
    batch.urgent = true;
  }
  return batch;
}

wire::Batch clear_work(const Run& run) {
  return {.changes = {wire::Remove{kPatchesSpace, run.key()},
                      wire::Remove{kGuestPatchesSpace, run.key()},
                      wire::DropSpace{run.task_space()}}};
}

std::string misfit(const std::string& device, bool guest, const Abilities& abilities,
                   const std::string& kind, const Needs& needs) {
  if (guest && !needs.guests) return "is a guest, and the job was not posted with --guests";
  if (!needs.on.empty() && std::ranges::count(needs.on, device) == 0) return "is not named by --on";
  const auto version = abilities.kinds.find(kind);
  if (version == abilities.kinds.end()) {
    return kind == kCommandKind ? "was not started with --allow-commands"
                                : fmt::format("cannot run {} jobs{}", kind,
                                              is_built_in(kind) ? "" : " (it needs --kernel)");
  }
  if (version->second < needs.kind_version) {
    return fmt::format("runs {} tasks up to version {}, and these are version {}; upgrade it", kind,
                       version->second, needs.kind_version);
  }
  if (const auto build = abilities.builds.find(kind);
      !needs.build.empty() &&
      (build == abilities.builds.end() || build->second.name != needs.build))
    return kOtherBuild;
  if (!needs.arch.empty() && needs.arch != abilities.arch) {
    return fmt::format("is {}, not {}", abilities.arch, needs.arch);
  }
  if (abilities.slots < std::max<std::int64_t>(needs.slots, 1)) {
    return fmt::format("has {}, and a task needs {}", wire::plural(abilities.slots, "slot"),
                       std::max<std::int64_t>(needs.slots, 1));
  }
  if (abilities.memory < needs.memory) {
    return fmt::format("has {} of memory for tasks, and a task needs {}",
                       wire::format_size(abilities.memory), wire::format_size(needs.memory));
  }
  return {};
}

std::vector<Presence> fit_executers(std::vector<Presence> online, const std::string& kind,
                                    const Needs& needs) {
  std::erase_if(online, [&](const Presence& device) {
    return !device.has(Role::executer) ||
           !misfit(device.name, device.guest, device.abilities, kind, needs).empty();
  });
  return online;
}

}  // namespace skep::client
