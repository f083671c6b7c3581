#include "worker/commands/command_kind.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "jobs/run/substitution.hpp"
#include "wire/codec.hpp"
#include "wire/file.hpp"
#include "wire/keys.hpp"
#include "worker/commands/execution.hpp"
#include "worker/commands/workspace.hpp"

namespace skep::worker {
namespace {

namespace run = jobs::run;

/// Enough that executers never run dry between two rounds of the composer.
constexpr std::int64_t kLeastWindow = 512;
constexpr std::int64_t kWindowPerSlot = 64;
constexpr std::size_t kPartBytes = 512 << 10;
/// The items on offer are in the server's memory, several times each. So long ones get a window of
/// about this size, though never less than a few tasks for each slot.
constexpr std::int64_t kWindowBytes = 4 << 20;
constexpr std::int64_t kLeastPerSlot = 4;
constexpr std::size_t kMostStrandedNamed = 10;

std::int64_t window_for(const jobs::Order& order, const run::Args& args, std::int64_t slots) {
  const std::int64_t usual = std::max(kLeastWindow, kWindowPerSlot * slots);
  if (args.list_inputs() == 0) return usual;
  const std::int64_t item_bytes = order.inputs.at(1).size / args.count + 1;
  return std::min(usual,
                  std::max({kWindowBytes / item_bytes, kLeastPerSlot * slots, kWindowPerSlot}));
}

/// A task whose work cannot all be delivered has failed, however its command ended.
void fail_for_stranded(const std::vector<std::string>& stranded, jobs::Context& context) {
  std::string why = context.failure().empty() ? "" : context.failure() + ", and ";
  why += "made what cannot come back; remove it, or choose what to bring with --collect";
  for (const std::string& one :
       std::span(stranded).first(std::min(stranded.size(), kMostStrandedNamed)))
    why += "\n" + one;
  if (stranded.size() > kMostStrandedNamed)
    why += fmt::format("\nand {} more", stranded.size() - kMostStrandedNamed);
  context.fail(why + "\n");
}

void hand_over_files(const std::vector<run::LocalFile>& files, jobs::Context& context) {
  if (files.empty()) return;
  for (const wire::Content& content : run::make_bundle(files, context.scratch_path())) {
    if (!content.in_file()) {
      context.add_output(content.bytes.data);
      continue;
    }
    // Out of the workspace, where the next task is about to run.
    const std::string path = context.scratch_path();
    if (std::rename(content.path.data.c_str(), path.c_str()) != 0)
      wire::throw_errno("collect", content.path.data);
    context.add_output_file(path);
  }
}

class CommandKind final : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    const auto args = wire::from_value<run::Args>(order.args);
    const auto list =
        std::span(order.inputs).first(std::min(args.list_inputs(), order.inputs.size()));
    const wire::List sent = wire::to_value(sent_bundle(order, args)).as<wire::List>();
    step.open(
        {.plan = wire::Bytes{sent.empty() ? "" : wire::to_hex(wire::sha256(wire::encode(sent)))},
         .tasks = args.count,
         .window = window_for(order, args, capacity.slots),
         .sources = {list.begin(), list.end()},
         .tolerant = true});
    step.summary = args.count == 1 ? "one task" : "one task for each item";
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& context) override {
    const auto args = wire::from_value<run::Args>(order.args);
    const run::Item item =
        run::item_at(args, index, [&](std::size_t input, std::int64_t offset, std::int64_t size) {
          return context.input_content(input).slice(offset, size).read();
        });
    run::CommandTask command = run::command_for(args, item);
    command.sent_id = stage.plan.as<wire::Bytes>();
    jobs::Task task{.inputs = sent_bundle(order, args)};
    if (item.file) {
      command.file = item.file->name;
      command.file_executable = item.file->executable;
      command.file_owner_only = item.file->owner_only;
      task.inputs.insert(task.inputs.begin(), item.file->data);
    }
    if (args.has_stdin) task.inputs.insert(task.inputs.begin(), order.inputs.at(0));
    task.args = wire::to_value(command);
    return task;
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    const auto task = wire::from_value<run::CommandTask>(args);
    std::vector<wire::Content> sent;
    for (std::size_t i = task.file || task.has_stdin ? 1 : 0; i < context.input_count(); ++i)
      sent.push_back(context.input_content(i));
    if (!workspace_) workspace_.emplace(context.workshop() + "/task");
    workspace_->lay_out(task.sent_id.data, sent);
    if (task.file)
      workspace_->add_item({.name = *task.file,
                            .executable = task.file_executable,
                            .owner_only = task.file_owner_only},
                           context.input_content(0));

    Exited exited = run_command(task, workspace_->folder(), context);
    const Workspace::Harvest harvest = workspace_->harvest(task.collect);
    for (const run::LocalFile& file : harvest.files) exited.room -= file.size;
    exited.room < 0 ? fail_for_output(task, context) : hand_over_files(harvest.files, context);
    if (!harvest.stranded.empty()) fail_for_stranded(harvest.stranded, context);
    workspace_->sweep();
    return wire::to_value(run::Ran{.label = task.label, .exit_code = exited.code});
  }

  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> results,
               std::span<const std::int64_t> /*ended*/, jobs::Step& step) override {
    wire::List group;
    std::size_t bytes = 0;
    for (const jobs::Result& result : results) {
      bytes += wire::encode(group.emplace_back(wire::to_value(result))).size();
      if (bytes < kPartBytes && &result != &results.back()) continue;
      step.parts.push_back({.value = std::exchange(group, {})});
      bytes = 0;
    }
  }

 private:
  static std::vector<wire::Piece> sent_bundle(const jobs::Order& order, const run::Args& args) {
    const std::size_t first = args.has_stdin ? 1 : args.list_inputs();
    const auto sent = std::span(order.inputs).subspan(std::min(first, order.inputs.size()));
    return {sent.begin(), sent.end()};
  }

  std::optional<Workspace> workspace_;
};

}  // namespace

std::unique_ptr<jobs::JobKind> make_command_kind() { return std::make_unique<CommandKind>(); }

}  // namespace skep::worker
