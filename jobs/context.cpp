#include "jobs/context.hpp"

#include <fmt/core.h>

#include "wire/file.hpp"

namespace skep::jobs {

Context::Context(std::vector<wire::Content> inputs, std::string scratch, Reporter reporter,
                 std::string workshop)
    : inputs_(std::move(inputs)),
      mapped_(inputs_.size()),
      scratch_(std::move(scratch)),
      reporter_(std::move(reporter)),
      workshop_(std::move(workshop)) {}

std::string_view Context::input(std::size_t index) {
  std::optional<wire::Mapped>& mapped = mapped_.at(index);
  if (!mapped) mapped.emplace(inputs_[index]);
  return mapped->bytes();
}

void Context::drop_input(std::size_t index) { mapped_.at(index).reset(); }

const wire::Content& Context::input_content(std::size_t index) const { return inputs_.at(index); }

void Context::add_output(std::string_view data) {
  if (scratch_.empty() || std::ssize(data) <= wire::kInlineBytes) {
    outputs_.push_back(wire::Content::of(std::string(data)));
    return;
  }
  const std::string path = scratch_path();
  wire::File::create(path).write(data);
  add_output_file(path);
}

void Context::add_output_file(const std::string& path) {
  outputs_.push_back(wire::Content::of_file(path, 0, wire::File::open(path).size()));
  outputs_.back().disposable = true;
}

std::string Context::scratch_path() { return fmt::format("{}{}", scratch_, scratch_names_++); }

void Context::report(const wire::Value& news) const {
  if (reporter_) reporter_(news);
}

}  // namespace skep::jobs
