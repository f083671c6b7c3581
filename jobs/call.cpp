#include "jobs/call.hpp"

#include "wire/codec.hpp"
#include "wire/limits.hpp"
#include "wire/match.hpp"

namespace skep::jobs {
namespace {

constexpr std::size_t kLengthBytes = 4;

wire::Value dispatch(JobKind& kind, Invocation& invocation, Context& context) {
  return std::visit(
      wire::Match{
          [&](const SplitCall& call) {
            Step step;
            kind.split(call.order, call.capacity, step);
            return wire::to_value(step);
          },
          [&](const TasksCall& call) {
            wire::List tasks;
            std::size_t bytes = 0;
            for (const std::int64_t index : call.indexes) {
              tasks.push_back(wire::to_value(kind.task(call.order, call.stage, index, context)));
              bytes += wire::encode(tasks.back()).size();
              if (bytes >= wire::limits::kPageBytes) break;
            }
            return wire::Value(std::move(tasks));
          },
          [&](const ExecuteCall& call) { return kind.execute(call.args, context); },
          [&](const CheckCall& call) {
            return wire::to_value(kind.check(call.args, call.value, call.outputs, context));
          },
          [&](ComposeCall& call) {
            kind.compose(call.order, call.results, call.ended, call.step);
            return wire::to_value(call.step);
          },
      },
      invocation.call);
}

}  // namespace

Outcome outcome_of(const wire::Error& error) {
  if (error.code() == wire::Code::bad_input) return {Verdict::bad_input, error.what()};
  return {error.code() == wire::Code::full ? Verdict::unable : Verdict::crashed, error.what()};
}

Outcome perform(JobKind& kind, Invocation invocation, const Line& line) {
  Context context(
      std::move(invocation.inputs), invocation.scratch.data,
      {invocation.workshop.data, std::move(invocation.checkpoint), line, invocation.slots});
  try {
    wire::Value value = dispatch(kind, invocation, context);
    return {.failure = context.failure(),
            .value = std::move(value),
            .outputs = context.take_outputs(),
            .doubted = context.doubted(),
            .copied_inputs = !context.has_mapped()};
  } catch (const Unable& lack) {
    return {Verdict::unable, lack.what()};
  } catch (const std::bad_alloc&) {
    return {Verdict::unable, "it has too little memory"};
  } catch (const wire::Error& error) {
    return outcome_of(error);
  } catch (const std::exception& error) {
    return {Verdict::crashed, error.what()};
  } catch (...) {
    return {Verdict::crashed, "it threw something that is not a std::exception"};
  }
}

std::string frame_of(const wire::Value& message) {
  const std::string body = wire::encode(message);
  std::string frame;
  frame.reserve(kLengthBytes + body.size());
  for (std::size_t i = 0; i < kLengthBytes; ++i) frame += static_cast<char>(body.size() >> (8 * i));
  return frame += body;
}

std::optional<wire::Value> take_frame(std::string& buffer) {
  if (buffer.size() < kLengthBytes) return std::nullopt;
  std::size_t length = 0;
  for (std::size_t i = 0; i < kLengthBytes; ++i) {
    length |= std::size_t{static_cast<unsigned char>(buffer[i])} << (8 * i);
  }
  if (buffer.size() - kLengthBytes < length) return std::nullopt;
  wire::Value message = wire::decode(std::string_view(buffer).substr(kLengthBytes, length));
  buffer.erase(0, kLengthBytes + length);
  return message;
}

}  // namespace skep::jobs
