#include <fmt/core.h>

#include <skep/kind.hpp>

#include <algorithm>
#include "jobs/custom.hpp"
#include "jobs/kernel_main.hpp"
#include "jobs/process_linux.hpp"
#include "library/users_kind.hpp"
#include "wire/codec.hpp"
#include "wire/file.hpp"

namespace skep {
namespace {

/// A bundle that has come to either of these leaves its other tasks undone.
constexpr std::chrono::milliseconds kMostBundleTime(50);
constexpr std::size_t kMostBundleBytes = 1 << 20;

/// The composer's conductors make the tasks and fold the results, so this only splits and executes.
class UsersKind final : public jobs::JobKind {
 public:
  explicit UsersKind(detail::Methods methods) : methods_(std::move(methods)) {}

  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    Capacity given{.slots = capacity.slots, .least_tasks = capacity.min_tasks};
    for (const wire::Piece& input : order.inputs) given.input_sizes.push_back(input.size);
    step.state = guarded(
        [&] { return wire::to_value(jobs::custom::Plan{methods_.split(order.args, given)}); });
    step.conducting =
        methods_.supersteps ? client::Conducting::supersteps : client::Conducting::tasks;
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    return guarded([&] { return methods_.run(detail::Call(args, context)); });
  }

  jobs::Task task(const jobs::Order& /*order*/, const jobs::Stage& /*stage*/,
                  std::int64_t /*index*/, jobs::Context& /*context*/) override {
    throw std::logic_error("only a conductor makes a user's tasks");
  }

  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> /*results*/,
               std::span<const std::int64_t> /*ended*/, jobs::Step& /*step*/) override {
    throw std::logic_error("only a conductor folds a user's results");
  }

 private:
  static wire::Value guarded(const std::function<wire::Value()>& call) {
    try {
      return call();
    } catch (const Unable& lack) {
      throw jobs::Unable(lack.what());
    }
  }

  detail::Methods methods_;
};

/// Stands for the code that this process runs. The system's libraries are no part of it, or two
/// devices would seldom agree.
std::string name_of_own_build() {
  std::uint64_t hash = 0;
  const auto add = [&](std::string_view bytes) {
    hash = wire::mix_hash(hash, std::hash<std::string_view>()(bytes));
  };
  wire::File::open("/proc/self/exe").read_chunks(add);
  for (const jobs::SharedLibrary& library : jobs::own_libraries()) {
    wire::File::open(library.path).read_chunks(add);
    // If the file has been replaced since it was loaded, this keeps the old code from passing for
    // the new.
    add(library.notes);
  }
  return fmt::format("{:x}", hash);
}

}  // namespace

namespace detail {

Call::Call(const Value& description, jobs::Context& context) : context(context) {
  auto call = wire::from_value<jobs::custom::Call>(description);
  args = std::move(call.args);
  composing = call.phase == jobs::custom::Phase::compose;
  files = call.files;
  index = call.index;
  count = call.count;
  superstep = call.superstep;
  has_state = call.has_state;
  bundle = call.bundle;
}

std::string_view Call::input(std::size_t number) const {
  if (number < files) return context.input(number);
  throw BadInput(fmt::format("it reads input {}, and the job has {}; give it with --input",
                             number + 1,
                             wire::plural(static_cast<std::int64_t>(files), "input file")));
}

std::size_t Call::letter_count() const { return context.input_count() - files; }

Value Call::letter(std::size_t number) const {
  return wire::decode(context.input_content(files + number).read());
}

void Call::for_each_result(const std::function<void(const Value&)>& take) const {
  for (std::size_t input = files; input < context.input_count(); ++input)
    wire::decode_each(context.input_content(input).read(), take);
}

std::optional<Value> Call::checkpoint() const {
  if (!context.checkpoint()) return std::nullopt;
  return wire::decode(context.checkpoint()->read());
}

bool Call::checkpoint_due() const { return bundle == 0 && context.checkpoint_due(); }

void Call::save_checkpoint(const Value& state) const {
  context.save_checkpoint(wire::encode(state));
}

Value Call::give_results(const std::function<Value(const Call&)>& execute) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Call one = *this;
  std::string results = wire::encode(execute(one));
  while (++one.index < index + bundle && results.size() < kMostBundleBytes &&
         Clock::now() - start < kMostBundleTime) {
    results += wire::encode(execute(one));
  }
  const std::chrono::duration<double> took = Clock::now() - start;
  context.add_output(results);
  return wire::to_value(jobs::custom::Ran{one.index - index, took.count()});
}

Value Call::give_answer(const Value& answer) const {
  const auto* bytes = answer.get_if<Bytes>();
  bytes != nullptr ? context.add_output(bytes->data) : context.add_output(wire::encode(answer));
  return wire::to_value(jobs::custom::Answer{.raw = bytes != nullptr});
}

void require_known_keys(const Value& args, std::string_view names) {
  std::vector<std::string_view> known;
  for (std::string_view rest = names; !rest.empty();) known.push_back(wire::detail::pop_name(rest));
  for (const auto& [key, value] : args.as<wire::Map>()) {
    if (std::ranges::count(known, key) == 0)
      throw BadInput(fmt::format("there is no argument '{}'; this kind takes {}",
                                 wire::printable(key), names.empty() ? "none" : names));
  }
}

}  // namespace detail

std::shared_ptr<jobs::JobKind> job_kind_of(const Kind& kind) {
  return std::make_shared<UsersKind>(kind.methods);
}

int serve(const std::vector<Kind>& kinds, const std::string& build) {
  jobs::Kinds all;
  for (const Kind& kind : kinds) {
    if (!all.emplace(kind.methods.name, job_kind_of(kind)).second) {
      fmt::print(stderr, "This program has two kinds named {}.\n", kind.methods.name);
      return 2;
    }
  }
  return jobs::serve_kinds(all, build.empty() ? name_of_own_build() : "named " + build);
}

}  // namespace skep
