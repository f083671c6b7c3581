#pragma once

// Bulk-synchronous programs: processes that compute, send messages and meet at a barrier, superstep
// after superstep. Link `skep::kind`.

#include <skep/kind.hpp>

namespace skep {

namespace detail {
template <class T>
struct Program;
}  // namespace detail

/// How a process ends a superstep. Only `Process::barrier` and `Process::finish` make one.
class [[nodiscard]] Next {
  friend class Process;
  explicit Next(bool finished) : finished_(finished) {}
  bool finished_;
};

template <class T>
struct Message {
  std::int64_t from = 0;
  T body;
};

/// One process, during one superstep.
class Process {
 public:
  /// From 0, and below `count`.
  [[nodiscard]] std::int64_t id() const { return call_.index; }
  [[nodiscard]] std::int64_t count() const { return call_.count; }
  /// From 0.
  [[nodiscard]] std::int64_t superstep() const { return call_.superstep; }
  /// The bytes of one of the job's input files, from 0. They last until the superstep ends.
  [[nodiscard]] std::string_view input(std::size_t number) const { return call_.input(number); }

  /// It arrives in the next superstep. A process may send to itself.
  template <class T>
  void send(std::int64_t to, const T& body) {
    post(to, detail::value_of(body));
  }

  /// All that was sent to this process in the last superstep: by sender, then in the order of
  /// sending. Throws `BadInput` if one is no `T`; any message is a `Value`.
  template <class T>
  [[nodiscard]] std::vector<Message<T>> receive() const {
    std::vector<Message<T>> messages;
    messages.reserve(inbox_.size());
    for (const auto& [from, body] : inbox_) messages.push_back({from, wire::from_value<T>(body)});
    return messages;
  }

  /// Return this to go on once every process has reached the barrier.
  Next barrier() const { return Next(false); }  // NOLINT: it reads best as a member.
  /// Return this to run no more, unless a message comes. The program ends when all have finished
  /// and no message is on its way.
  Next finish() const { return Next(true); }  // NOLINT: the same.

 private:
  template <class>
  friend struct detail::Program;
  explicit Process(const detail::Call& call);

  void post(std::int64_t to, Value body);
  /// `state` is absent if it has not changed.
  [[nodiscard]] Value end(Next next, std::optional<Value> state);

  const detail::Call& call_;
  std::optional<Value> saved_;
  std::vector<Message<Value>> inbox_;
  std::map<std::int64_t, wire::List> outbox_;
};

/// A struct whose members, listed with SKEP_FIELDS, are a job's arguments.
///
///   State       what each process keeps. It starts as `State{}`, and is saved at each barrier
///   split       gives the number of processes, from 1 to 256
///   superstep   runs one process up to the next barrier. It may run on any device, and more than
///               once, but only one run's state and messages count
///   compose     gives the answer, from all the last states in order
template <class T>
concept BspProgram =
    requires(const T job, const Capacity capacity, Process process, typename T::State state) {
      { job.split(capacity) } -> std::integral;
      { job.superstep(process, state) } -> std::same_as<Next>;
      job.compose(std::vector<typename T::State>());
    };

namespace detail {

/// The process that a letter with a state is from, and that state.
Message<Value> state_in(const Value& letter);

template <class T>
struct Program {
  using State = typename T::State;

  static Value run(const Call& call) {
    const T job = job_from<T>(call.args);
    if (call.composing) {
      std::vector<State> states(static_cast<std::size_t>(call.count));
      for (std::size_t i = 0; i < call.letter_count(); ++i) {
        const Message<Value> last = state_in(call.letter(i));
        states.at(static_cast<std::size_t>(last.from)) = wire::from_value<State>(last.body);
      }
      return call.give_answer(answer_of(job.compose(std::move(states))));
    }
    Process process(call);
    const Value before = process.saved_ ? std::move(*process.saved_) : value_of(State{});
    auto state = wire::from_value<State>(before);
    const Next next = job.superstep(process, state);
    Value after = value_of(state);
    return process.end(next, after == before ? std::nullopt : std::optional(std::move(after)));
  }
};

}  // namespace detail

/// As `kind`, for `serve`.
template <BspProgram T>
Kind bsp(std::string name) {
  return {{std::move(name), true, detail::split_job<T>, detail::Program<T>::run}};
}

}  // namespace skep
