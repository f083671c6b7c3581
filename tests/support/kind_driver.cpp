#include "tests/support/kind_driver.hpp"

#include <deque>

#include "wire/codec.hpp"

namespace skep::test {
namespace {

/// As it would be after a trip through a tuple.
template <class T>
T travelled(const T& item) {
  const wire::Tuple tuple{wire::to_value(item)};
  wire::checked_size(tuple);
  return wire::from_value<T>(wire::decode(wire::encode(tuple.front())));
}

}  // namespace

wire::Piece KindDriver::keep(std::string data) {
  if (std::ssize(data) <= wire::kInlineBytes) return wire::Piece::of(std::move(data));
  // The server's id stands in for a hash, as the index of the blob.
  const wire::BlobRef blob{.size = std::ssize(data), .server = wire::ServerId{std::ssize(blobs_)}};
  blobs_.push_back(wire::Content::of(std::move(data)));
  return wire::Piece::of(blob);
}

std::vector<wire::Content> KindDriver::contents(std::span<const wire::Piece> pieces) const {
  std::vector<wire::Content> found;
  for (const wire::Piece& piece : pieces) {
    found.push_back(piece.blob ? blobs_.at(static_cast<std::size_t>(piece.blob->server))
                                     .slice(piece.offset, piece.size)
                               : wire::Content::of(piece.bytes.data));
  }
  return found;
}

void KindDriver::read(std::span<const wire::Piece> pieces, const Visitor& visit) {
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    bytes_read_back += pieces[i].size;
    visit(i, contents(pieces.subspan(i, 1)).front());
  }
}

jobs::Result KindDriver::attempt(const jobs::Order& order, const jobs::Stage& stage,
                                 std::int64_t index, bool first) {
  jobs::Context sources(contents(stage.sources), "");
  const jobs::Task task = travelled(kind_.task(order, stage, index, sources));
  jobs::Context context(contents(task.inputs), "");
  jobs::Result result{.stage = stage.number, .task = index, .device = "test"};
  result.value = kind_.execute(task.args, context);
  result.failure = context.failure();
  ++tasks_run;

  std::vector<std::string> outputs;
  for (const wire::Content& output : context.take_outputs()) outputs.push_back(output.read());
  if (tamper && first) tamper(result, result.value, outputs);
  for (std::string& output : outputs) result.outputs.push_back(keep(std::move(output)));

  std::vector<wire::Piece> touched = task.inputs;
  touched.insert(touched.end(), result.outputs.begin(), result.outputs.end());
  std::int64_t bytes = 0;
  for (const wire::Piece& piece : touched) bytes += piece.size;
  largest_task_bytes = std::max(largest_task_bytes, bytes);

  if (stage.checking == jobs::Checking::none) return travelled(result);
  jobs::Context evidence(contents(touched), "");
  const auto fault = kind_.check(task.args, result.value, result.outputs.size(), evidence);
  if (!fault) return travelled(result);
  if (!first) throw std::runtime_error("an honest result was rejected: " + *fault);
  rejections.push_back(*fault);
  return attempt(order, stage, index, false);
}

std::vector<jobs::Part> KindDriver::run(const jobs::Draft& draft, const jobs::Capacity& capacity) {
  tasks_run = stages_opened = largest_task_bytes = bytes_read_back = 0;
  rejections.clear();
  jobs::Order order{.kind = draft.kind, .args = draft.args};
  for (const wire::Content& input : draft.inputs) order.inputs.push_back(keep(input.read()));
  order = travelled(order);

  struct Open {
    jobs::Stage stage;
    std::int64_t offered = 0;
    std::int64_t done = 0;
  };
  std::map<std::int64_t, Open> stages;
  std::deque<std::pair<std::int64_t, std::int64_t>> queue;
  std::vector<jobs::Part> answer;
  jobs::Step step;
  kind_.split(order, capacity, step);
  for (;;) {
    for (const jobs::Part& part : step.parts) answer.push_back(travelled(part));
    for (const jobs::Stage& stage : step.opened) stages[stage.number] = {travelled(stage)};
    for (const std::int64_t number : step.closed) stages.erase(number);
    stages_opened += std::ssize(step.opened);
    step = {.state = travelled(step.state), .next_stage = step.next_stage};

    std::erase_if(queue, [&](const auto& entry) { return !stages.contains(entry.first); });
    for (auto& [number, open] : stages) {
      while (open.offered != open.stage.tasks && open.offered - open.done < open.stage.window) {
        queue.emplace_back(number, open.offered++);
      }
    }
    if (queue.empty() || tasks_run >= max_tasks) return answer;

    const auto [number, index] = queue.front();
    queue.pop_front();
    Open& open = stages.at(number);
    const jobs::Result result = attempt(order, open.stage, index, true);
    std::vector<std::int64_t> ended;
    if (++open.done == open.stage.tasks) {
      ended.push_back(number);
      stages.erase(number);
    }
    kind_.compose(order, {&result, 1}, ended, step);
  }
}

}  // namespace skep::test
