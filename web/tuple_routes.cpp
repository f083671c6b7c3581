#include "client/connection.hpp"
#include "web/routes.hpp"

namespace skep::web {
namespace {

constexpr std::int64_t kTuplesByDefault = 100;
constexpr std::int64_t kMostTuplesAtOnce = 1000;

/// `{"$type": "any"}` and `{"$type": "float"}` are wildcards.
wire::Pattern pattern_of(const wire::Value& field) {
  const auto* map = field.get_if<wire::Map>();
  if (map == nullptr || map->size() != 1 || map->front().first != "$type") return field;
  const wire::Value& type = map->front().second;
  return type == wire::Value("any") ? wire::Pattern(wire::Any{})
                                    : wire::from_value<wire::Type>(type);
}

std::string space_in(Form& form) {
  std::string name = "default";
  form.get("space", name);
  if (name.starts_with(client::kOwnSpaces))
    throw Refusal(403, "refused", "spaces whose names start with 'skep.' are Skep's own");
  return name;
}

wire::Template template_in(Form& form) {
  std::optional<wire::Template> pattern;
  form.read("template", [&](const wire::Value& fields) {
    pattern.emplace();
    for (const wire::Value& field : fields.as<wire::List>()) pattern->push_back(pattern_of(field));
  });
  if (!pattern) throw wire::BadInput("this needs a template; [] matches every tuple");
  return *pattern;
}

using Attempt = std::function<std::optional<wire::Tuple>(const client::Space&,
                                                         const wire::Template&, wire::Duration)>;

/// It waits a second at a time, so that a caller who is revoked meanwhile gets nothing.
void reply_with_match(const Call& call, const Attempt& attempt) {
  Form form = call.form();
  const std::string name = space_in(form);
  const wire::Template pattern = template_in(form);
  std::optional<wire::Duration> timeout;
  form.get("timeout", timeout);
  form.finish();
  if (timeout > Call::kLongestWait) throw wire::BadInput("timeout: it is an hour at most");
  const client::Space space = call.client().space(name);
  for (wire::Duration left = timeout.value_or(wire::Duration());; call.require_caller()) {
    const wire::Duration step = std::min<wire::Duration>(left, std::chrono::seconds(1));
    left -= step;
    std::optional<wire::Tuple> tuple = attempt(space, pattern, step);
    if (tuple || left == wire::Duration())
      return call.reply(
          wire::Map{{"tuple", tuple ? wire::Value(std::move(*tuple)) : wire::Value()}});
  }
}

}  // namespace

void post_out(Call& call) {
  Form form = call.form();
  const std::string name = space_in(form);
  std::optional<wire::Tuple> tuple;
  std::optional<wire::Duration> ttl;
  form.get("tuple", tuple);
  form.get("ttl", ttl);
  form.finish();
  if (!tuple) throw wire::BadInput("this needs a tuple");
  if (std::ranges::any_of(
          *tuple, [](const wire::Value& field) { return pattern_of(field).literal() == nullptr; }))
    throw wire::BadInput("a tuple cannot hold a wildcard");
  call.client().space(name).out(std::move(*tuple), ttl);
  call.reply_empty();
}

void post_rd(Call& call) {
  reply_with_match(
      call, [&](const client::Space& space, const wire::Template& pattern, wire::Duration timeout) {
        std::optional<wire::Tuple> tuple = space.rd(pattern, timeout);
        if (tuple && timeout > wire::Duration()) call.require_caller();
        return tuple;
      });
}

void post_in(Call& call) {
  reply_with_match(call,
                   [&](const client::Space& space, const wire::Template& pattern,
                       wire::Duration timeout) -> std::optional<wire::Tuple> {
                     std::optional<client::Claim> claim = space.claim(pattern, timeout);
                     if (!claim) return std::nullopt;
                     // A taker that has left while it waited swallows nothing.
                     if (timeout > wire::Duration()) call.require_caller();
                     return claim->complete() ? std::optional(claim->tuple()) : std::nullopt;
                   });
}

void post_list(Call& call) {
  Form form = call.form();
  wire::Read read = client::read_now(space_in(form));
  read.match = template_in(form);
  read.limit = kTuplesByDefault;
  std::int64_t after = 0;
  form.get("limit", 1, kMostTuplesAtOnce, read.limit);
  form.get("after", 0, INT64_MAX, after);
  form.finish();
  read.after = wire::TupleId{after};
  read.space = call.client().space(read.space).name();
  client::Connection& connection = connection_of(call.client());
  wire::Page page = connection.call(connection.root(), read);
  wire::List tuples;
  for (wire::Entry& entry : page.entries) tuples.emplace_back(std::move(entry.tuple));
  call.reply(wire::Map{{"tuples", std::move(tuples)},
                       {"more", page.more},
                       {"cursor", std::to_string(static_cast<std::int64_t>(page.cursor))}});
}

void post_count(Call& call) {
  Form form = call.form();
  const std::string name = space_in(form);
  const wire::Template pattern = template_in(form);
  form.finish();
  call.reply(wire::Map{{"count", call.client().space(name).count(pattern)}});
}

}  // namespace skep::web
