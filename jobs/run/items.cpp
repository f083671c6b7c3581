#include "jobs/run/items.hpp"

#include <fmt/core.h>

#include "wire/codec.hpp"

namespace skep::jobs::run {
namespace {

constexpr std::int64_t kOffsetBytes = 8;
constexpr std::size_t kLabelBytes = 200;

std::int64_t decode_offset(std::string_view bytes) {
  std::uint64_t offset = 0;
  for (std::size_t i = kOffsetBytes; i-- > 0;)
    offset = offset << 8 | static_cast<unsigned char>(bytes.at(i));
  return static_cast<std::int64_t>(offset);
}

std::string record_at(std::int64_t index, const InputReader& read) {
  const std::string bounds = read(0, index * kOffsetBytes, 2 * kOffsetBytes);
  const std::int64_t start = decode_offset(bounds);
  return read(1, start, decode_offset(bounds.substr(kOffsetBytes)) - start);
}

/// The last parameter changes fastest, as in nested loops.
Item combination_at(const std::vector<Parameter>& parameters, std::int64_t index) {
  Item item{.values = std::vector<std::string>(parameters.size())};
  for (std::size_t i = parameters.size(); i-- > 0;) {
    const std::vector<wire::Bytes>& values = parameters[i].values;
    item.values[i] = values.at(static_cast<std::size_t>(index % std::ssize(values))).data;
    index /= std::ssize(values);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    item.label += fmt::format("{}{}={}", i > 0 ? " " : "", parameters[i].name, item.values[i]);
  }
  item.text = parameters.size() == 1 ? item.values.front() : item.label;
  return item;
}

}  // namespace

std::string encode_offset(std::int64_t offset) {
  std::string bytes;
  for (int i = 0; i < kOffsetBytes; ++i) bytes += static_cast<char>(offset >> (8 * i));
  return bytes;
}

Item item_at(const Args& args, std::int64_t index, const InputReader& read) {
  Item item;
  switch (args.items) {
    case ItemKind::none:
      item.label = args.command.at(0).data;
      break;
    case ItemKind::files:
      item.file = wire::from_value<ItemFile>(wire::decode(record_at(index, read)));
      item.text = item.file->name.data;
      break;
    case ItemKind::lines:
      item.text = record_at(index, read);
      break;
    case ItemKind::range:
      item.text = fmt::format("{:0{}}", args.first + index, std::max<std::int64_t>(args.width, 1));
      break;
    case ItemKind::parameters:
      item = combination_at(args.parameters, index);
      break;
  }
  item.number = index + 1;
  const std::string& full = item.label.empty() ? item.text : item.label;
  item.label =
      wire::printable(full.size() > kLabelBytes ? full.substr(0, kLabelBytes) + "..." : full);
  return item;
}

std::string last_lines(std::string_view text) {
  constexpr int kLines = 4;
  constexpr std::size_t kBytes = 600;
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  if (text.size() > kBytes) text.remove_prefix(text.size() - kBytes);
  std::size_t start = text.size();
  for (int line = 0; line < kLines && start > 0 && start != std::string_view::npos; ++line) {
    start = text.find_last_of("\r\n", start - 1);
  }
  return std::string(
      start == std::string_view::npos ? text : text.substr(std::min(start + 1, text.size())));
}

}  // namespace skep::jobs::run
