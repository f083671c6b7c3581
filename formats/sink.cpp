#include "formats/sink.hpp"

#include <unistd.h>

#include "formats/source.hpp"

namespace skep::formats {
namespace {

constexpr std::int64_t kSinkMemoryBytes = 1 << 20;

}  // namespace

Sink::Sink(std::string scratch_folder, std::int64_t zeros)
    : scratch_folder_(std::move(scratch_folder)) {
  if (zeros <= kSinkMemoryBytes) {
    tail_.resize(static_cast<std::size_t>(zeros));
    return;
  }
  file_ = scratch_file(scratch_folder_);
  if (ftruncate(file_.descriptor(), zeros) != 0) wire::throw_errno("write", file_.path());
  spilled_ = zeros;
}

void Sink::append(std::string_view data) {
  tail_ += data;
  if (std::ssize(tail_) > kSinkMemoryBytes) spill();
}

void Sink::write_at(std::int64_t offset, std::string_view data) {
  if (offset >= spilled_) {
    tail_.replace(static_cast<std::size_t>(offset - spilled_), data.size(), data);
    return;
  }
  if (offset + std::ssize(data) > spilled_) spill();
  file_.write_at(offset, data);
}

void Sink::read_at(std::int64_t offset, std::span<char> buffer) {
  if (offset >= spilled_) {
    tail_.copy(buffer.data(), buffer.size(), static_cast<std::size_t>(offset - spilled_));
    return;
  }
  if (offset + std::ssize(buffer) > spilled_) spill();
  file_.read_at(offset, buffer);
}

wire::Content Sink::finish() {
  if (spilled_ == 0) return wire::Content::of(std::move(tail_));
  spill();
  return wire::Content::of_file(file_.path(), 0, spilled_);
}

void Sink::spill() {
  if (spilled_ == 0) file_ = scratch_file(scratch_folder_);
  file_.write_at(spilled_, tail_);
  spilled_ += std::ssize(tail_);
  tail_.clear();
}

}  // namespace skep::formats
