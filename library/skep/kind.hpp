#pragma once

// A kind of job of your own. Link `skep::kind`, and give the program to workers with `--kernel`.

#include <functional>
#include <skep/value.hpp>

namespace skep {

namespace jobs {
class Context;
}  // namespace jobs

/// Throw it when this device lacks something that another may have. The device is left out of the
/// job. `BadInput` fails the job at once, and anything else, like a crash, on the third try.
class Unable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What there is to plan a job for.
struct Capacity {
  /// How many tasks the devices that have this kind can run at once.
  std::int64_t slots = 1;
  /// The user's `--tasks`: split at least this many ways, if the work allows.
  std::int64_t least_tasks = 1;
  /// Of each input file, in bytes.
  std::vector<std::int64_t> input_sizes;
};

namespace detail {

/// One call of a kind's code, with its data.
class Call {
 public:
  Call(const Value& description, jobs::Context& context);

  [[nodiscard]] std::string_view input(std::size_t number) const;
  [[nodiscard]] std::size_t letter_count() const;
  [[nodiscard]] Value letter(std::size_t number) const;
  void for_each_result(const std::function<void(const Value&)>& take) const;
  [[nodiscard]] std::optional<Value> checkpoint() const;
  [[nodiscard]] bool checkpoint_due() const;
  void save_checkpoint(const Value& state) const;
  /// Each gives the call's value.
  [[nodiscard]] Value give_results(const std::function<Value(const Call&)>& execute) const;
  [[nodiscard]] Value give_answer(const Value& answer) const;

  jobs::Context& context;
  Value args;
  bool composing = false;
  std::size_t files = 0;
  std::int64_t index = 0;
  std::int64_t count = 0;
  std::int64_t superstep = 0;
  bool has_state = false;
  std::int64_t bundle = 0;
};

/// Throws `BadInput` for a key that is not among the comma-separated `names`.
void require_known_keys(const Value& args, std::string_view names);

template <class T>
T job_from(const Value& args) {
  if constexpr (requires { T::kFieldNames; }) {
    require_known_keys(args, T::kFieldNames);
    return wire::from_value<T>(args);
  } else {
    require_known_keys(args, {});
    return T{};
  }
}

template <class T>
std::int64_t split_job(const Value& args, const Capacity& capacity) {
  return static_cast<std::int64_t>(job_from<T>(args).split(capacity));
}

struct Methods {
  std::string name;
  bool supersteps = false;
  std::function<std::int64_t(const Value& args, const Capacity&)> split;
  std::function<Value(const Call&)> run;
};

/// A string is given as it is, so an answer may be text in any encoding.
template <class T>
Value answer_of(T answer) {
  if constexpr (std::same_as<T, std::string>) {
    return Bytes{std::move(answer)};
  } else {
    return value_of(answer);
  }
}

}  // namespace detail

/// One of a job's tasks, while it runs.
class Task {
 public:
  explicit Task(const detail::Call& call) : call_(call) {}

  /// From 0, and below `count`.
  [[nodiscard]] std::int64_t index() const { return call_.index; }
  [[nodiscard]] std::int64_t count() const { return call_.count; }
  /// The bytes of one of the job's input files, from 0. They last until the task ends.
  [[nodiscard]] std::string_view input(std::size_t number) const { return call_.input(number); }

  /// What an earlier attempt at this task saved last, on any device; or else `fresh`.
  template <class State>
  [[nodiscard]] State resume(State fresh) const {
    const std::optional<Value> saved = call_.checkpoint();
    return saved ? wire::from_value<State>(*saved) : std::move(fresh);
  }
  /// A long task calls this often. It saves the state every few seconds, and before its device
  /// stops, and otherwise costs only a look at the clock.
  template <class State>
  void checkpoint(const State& state) const {
    if (call_.checkpoint_due()) call_.save_checkpoint(detail::value_of(state));
  }

 private:
  const detail::Call& call_;
};

/// A struct whose members, listed with SKEP_FIELDS, are a job's arguments. Each method may run on
/// any device, and more than once.
///
///   split     gives the number of tasks, at most a million
///   execute   runs one, and gives its result
///   compose   gives the answer, from all the results in order
template <class T>
concept JobKind = requires(const T job, const Capacity capacity, Task task) {
  { job.split(capacity) } -> std::integral;
  job.compose(std::vector<decltype(job.execute(task))>());
};

/// A kind as a kernel program holds it. Only `kind` and `bsp` make these.
struct Kind {
  detail::Methods methods;
};

/// `name` is what `skep submit` takes: up to 64 letters, digits, dots, dashes and underscores.
template <JobKind T>
Kind kind(std::string name) {
  const auto run = [](const detail::Call& call) {
    if (!call.composing) {
      return call.give_results([](const detail::Call& one) {
        const T job = detail::job_from<T>(one.args);
        Task task(one);
        return detail::value_of(job.execute(task));
      });
    }
    const T job = detail::job_from<T>(call.args);
    using Result = decltype(job.execute(std::declval<Task&>()));
    std::vector<Result> results;
    results.reserve(static_cast<std::size_t>(call.count));
    call.for_each_result(
        [&](const Value& result) { results.push_back(wire::from_value<Result>(result)); });
    return call.give_answer(detail::answer_of(job.compose(std::move(results))));
  };
  return {{std::move(name), false, detail::split_job<T>, run}};
}

/// The whole of a kernel program's `main`. Its standard output goes nowhere, and its standard error
/// is the worker's.
///
/// All of a job's tasks run on one build, which is told by the contents of the program and of the
/// shared libraries that it has loaded by now, but for the system's. Programs that are given the
/// same `build` count as one, such as those for several architectures. Make it something that
/// changes whenever the source does.
int serve(const std::vector<Kind>& kinds, const std::string& build = {});

}  // namespace skep
