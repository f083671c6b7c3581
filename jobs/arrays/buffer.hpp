#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace skep::jobs {

/// Zeroed memory for bulk data, aligned for any vector instruction.
///
/// It comes in huge pages where the system has them, because faulting in small ones costs more
/// than most passes over an array. It goes straight back to the system, so that what one task
/// used never counts against the next.
class Pages {
 public:
  Pages() = default;
  /// Throws `std::bad_alloc`.
  explicit Pages(std::int64_t bytes);
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  [[nodiscard]] std::span<char> bytes() const { return bytes_; }

 private:
  std::span<char> bytes_;
};

/// `Pages` of numbers, all zero at first.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::int64_t count) : pages_(count * std::int64_t{sizeof(T)}) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(pages_.bytes().data()); }
  [[nodiscard]] std::span<T> span() const { return {data(), pages_.bytes().size() / sizeof(T)}; }
  [[nodiscard]] std::int64_t size() const { return std::ssize(span()); }
  [[nodiscard]] std::string_view bytes() const {
    return {pages_.bytes().data(), pages_.bytes().size()};
  }

 private:
  Pages pages_;
};

}  // namespace skep::jobs
