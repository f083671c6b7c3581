#pragma once

#include <algorithm>
#include <span>

#include "jobs/arrays/buffer.hpp"
#include "jobs/arrays/elements.hpp"
#include "jobs/arrays/range.hpp"
#include "jobs/context.hpp"

namespace skep::jobs {

/// Reads some of a task's inputs as one sequence of numbers, widened to `T`.
/// It holds one input in memory at a time. Reading past the last throws.
template <class T>
class InputStream {
 public:
  /// The inputs hold numbers of type `element`, which is no wider than `T`.
  InputStream(Context& context, Range inputs, Element element)
      : context_(context), inputs_(inputs), element_(element) {}
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream() { drop(); }

  /// Copies the next `count` numbers.
  void read(T* to, std::int64_t count) {
    while (count > 0) {
      const std::int64_t run = std::min(count, advance());
      if constexpr (std::is_integral_v<T>) {
        std::copy_n(take<T>(run), run, to);
      } else {
        with_type(element_, [&]<class Source>(Source) {
          if constexpr (kElementOf<Source> <= kElementOf<T>)
            std::copy_n(take<Source>(run), run, to);
        });
      }
      to += run;
      count -= run;
    }
  }

  /// The next `count` numbers, where they lie if possible. Valid until the next call.
  const T* view(std::int64_t count) {
    if (count <= in_place()) return take<T>(count);
    if (copy_.size() < count) copy_ = Buffer<T>(count);
    read(copy_.data(), count);
    return copy_.data();
  }

  /// How many numbers `view` can give without a copy.
  std::int64_t in_place() { return element_ == kElementOf<T> ? advance() : 0; }

 private:
  /// Moves on to an input with numbers left, and returns how many.
  std::int64_t advance() {
    while (std::ssize(unread_) < size_of(element_)) {
      if (inputs_.size() <= 0) throw std::runtime_error("a task has too little input");
      drop();
      current_ = to_size(inputs_.begin++);
      unread_ = context_.input(*current_);
    }
    return std::ssize(unread_) / size_of(element_);
  }

  template <class Source>
  const Source* take(std::int64_t count) {
    const Source* start = wire::view_as<Source>(unread_).data();
    unread_.remove_prefix(to_size(count) * sizeof(Source));
    return start;
  }

  void drop() {
    if (current_) context_.drop_input(*current_);
  }

  Context& context_;
  Range inputs_;
  Element element_;
  std::optional<std::size_t> current_;
  std::string_view unread_;
  Buffer<T> copy_;
};

/// Says what is wrong, unless the result under check has one output, of `bytes` bytes.
inline std::optional<std::string> check_output_size(const Context& context, std::size_t outputs,
                                                    std::int64_t bytes) {
  if (outputs == 1 && context.input_content(context.input_count() - 1).size == bytes) return {};
  return "the output has the wrong size";
}

}  // namespace skep::jobs
