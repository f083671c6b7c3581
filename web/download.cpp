#include "web/download.hpp"

#include <fmt/core.h>

namespace skep::web {
namespace {

constexpr auto kMembershipCheckInterval = std::chrono::seconds(1);

struct ByteRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Nothing for a field that is to be ignored, as one with several ranges may be.
std::optional<ByteRange> range_in(const std::string& field, std::int64_t size) {
  constexpr std::string_view kUnit = "bytes=";
  if (!field.starts_with(kUnit)) return std::nullopt;
  const std::vector<std::string> ends = wire::split(field.substr(kUnit.size()), '-');
  if (ends.size() != 2) return std::nullopt;
  auto range = wire::attempt([&]() -> ByteRange {
    if (ends[0].empty()) {
      const std::int64_t count = std::min(wire::parse_integer(ends[1], 0, INT64_MAX), size);
      return {size - count, count};
    }
    const std::int64_t first = wire::parse_integer(ends[0], 0, INT64_MAX);
    const std::int64_t last =
        ends[1].empty() ? INT64_MAX : wire::parse_integer(ends[1], first, INT64_MAX);
    return {first, std::min(last, size - 1) - std::min(first, size) + 1};
  });
  if (!range) return std::nullopt;
  if (range->count <= 0) {
    throw Refusal(416, "bad_range", fmt::format("the file has {} bytes", size),
                  {{"Content-Range", fmt::format("bytes */{}", size)}});
  }
  return *range;
}

/// For clients that do not know the field with any characters in it.
std::string plain_file_name(std::string name) {
  for (char& c : name) {
    if (percent_encoded({&c, 1}).size() > 1) c = '_';
  }
  return name;
}

}  // namespace

void send_download(const Call& call, const wire::Content& content, const std::string& name,
                   const std::string& version) {
  Exchange& exchange = call.exchange;
  Head head{.fields = {{"Content-Type", "application/octet-stream"},
                       {"Content-Disposition",
                        fmt::format("attachment; filename=\"{}\"; filename*=UTF-8''{}",
                                    plain_file_name(name), percent_encoded(wire::to_utf8(name)))}}};
  std::optional<ByteRange> range;
  if (!version.empty()) {
    const std::string tag = head.fields["ETag"] = '"' + version + '"';
    head.fields["Accept-Ranges"] = "bytes";
    if (const std::string wanted = exchange.field("If-Range"); wanted.empty() || wanted == tag)
      range = range_in(exchange.field("Range"), content.size);
  }
  if (range) {
    head.status = 206;
    head.fields["Content-Range"] =
        fmt::format("bytes {}-{}/{}", range->first, range->first + range->count - 1, content.size);
  }
  const wire::Content part = range ? content.slice(range->first, range->count) : content;
  exchange.begin_reply(std::move(head), part.size);
  if (exchange.method() == "HEAD") return;
  part.read_chunks([&, checked = Clock::now()](std::string_view chunk) mutable {
    if (Clock::now() - checked > kMembershipCheckInterval) {
      if (!is_still_member(call.client(), call.caller)) throw Cut();
      checked = Clock::now();
    }
    exchange.write(chunk);
  });
}

}  // namespace skep::web
