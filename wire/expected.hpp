#pragma once

#include <functional>
#include <variant>

#include "wire/error.hpp"

namespace skep::wire {

/// The outcome of something that has no value to give.
struct Ok {};

/// A value, or the reason that there is none.
template <class T>
class Expected {
 public:
  Expected(T value) : state_(std::move(value)) {}
  Expected(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] bool failed_with(Code code) const { return !*this && error().code() == code; }
  [[nodiscard]] const Error& error() const { return std::get<Error>(state_); }

  /// Throws the error if there is no value.
  T& operator*() {
    if (!*this) throw Error(error());
    return std::get<T>(state_);
  }
  T* operator->() { return &**this; }

 private:
  std::variant<T, Error> state_;
};

/// Called once, on the loop, and never before the call that it was given to has returned.
template <class T>
using Done = std::function<void(Expected<T>)>;

/// Runs `work`, and turns what it throws into an error.
template <class Work>
Expected<std::invoke_result_t<Work>> attempt(Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& other) {
    return Error(Code::failed, other.what());
  }
}

}  // namespace skep::wire
