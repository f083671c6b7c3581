#include "jobs/context.hpp"

#include <fmt/core.h>

#include "wire/file.hpp"

namespace skep::jobs {

namespace {

wire::Content disposable_file(const std::string& path) {
  wire::Content content = wire::Content::of_file(path, 0, wire::File::open(path).size());
  content.disposable = true;
  return content;
}

}  // namespace

Context::Context(std::vector<wire::Content> inputs, std::string scratch, Extras extras)
    : inputs_(std::move(inputs)),
      mapped_(inputs_.size()),
      scratch_(std::move(scratch)),
      extras_(std::move(extras)) {}

std::string_view Context::input(std::size_t index) {
  std::optional<wire::Mapped>& mapped = mapped_.at(index);
  if (!mapped) mapped.emplace(inputs_[index]);
  has_mapped_ = true;
  return mapped->bytes();
}

void Context::drop_input(std::size_t index) { mapped_.at(index).reset(); }

const wire::Content& Context::input_content(std::size_t index) const { return inputs_.at(index); }

wire::Content Context::keep(std::string_view data) {
  if (scratch_.empty() || std::ssize(data) <= wire::kInlineBytes)
    return wire::Content::of(std::string(data));
  const std::string path = scratch_path();
  wire::File::create(path).write(data);
  return disposable_file(path);
}

void Context::add_output(std::string_view data) { outputs_.push_back(keep(data)); }

void Context::add_output_file(const std::string& path) {
  outputs_.push_back(disposable_file(path));
}

std::string Context::scratch_path() { return fmt::format("{}{}", scratch_, scratch_names_++); }

bool Context::checkpoint_due() const {
  return extras_.line.save_wanted && extras_.line.save_wanted();
}

void Context::save_checkpoint(std::string_view state) {
  if (extras_.line.save) extras_.line.save(keep(state));
}

void Context::save_checkpoint_file(const std::string& path) const {
  extras_.line.save ? extras_.line.save(disposable_file(path)) : wire::remove_tree(path);
}

void Context::skip_checkpoint() const {
  if (extras_.line.save) extras_.line.save(std::nullopt);
}

void Context::report(const wire::Value& news, std::vector<wire::Bytes> logs) const {
  if (extras_.line.report) extras_.line.report(news, std::move(logs));
}

}  // namespace skep::jobs
