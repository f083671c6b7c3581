#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace skep::wire {

/// Why something failed. The names travel in replies; see docs/protocol.md.
enum class Code {
  failed,        ///< Anything without a code of its own.
  bad_input,     ///< The user's data or a request is malformed, or past a limit.
  no_space,      ///< The space was never made, or has been removed.
  conflict,      ///< A guard on a key did not hold.
  lapsed,        ///< A guard on a claim did not hold.
  missing_blob,  ///< The server does not have the blob.
  full,          ///< A disk is full. The same request may succeed later.
  stale,         ///< A retry came after its outcome was forgotten, and was not run.
  refused,       ///< The grid does not admit this device or this request.
  unreachable,   ///< No server answered in time.
  interrupted,   ///< The caller gave up.
  damaged,       ///< A file no longer holds the bytes that it held.
};

constexpr auto names(Code /*tag*/) {
  return std::to_array<std::string_view>({"failed", "bad_input", "no_space", "conflict", "lapsed",
                                          "missing_blob", "full", "stale", "refused", "unreachable",
                                          "interrupted", "damaged"});
}

/// An expected failure. Its message names the cause, the place and what to do about it.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

class BadInput : public Error {
 public:
  explicit BadInput(const std::string& message) : Error(Code::bad_input, message) {}
};

}  // namespace skep::wire
