#include "client/connection.hpp"
#include "web/receipt.hpp"
#include "web/routes.hpp"
#include "wire/codec.hpp"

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

/// What `rd` and `in` are asked.
struct Search {
  Search(const Call& call, Form form)
      : space(call.client().space(space_in(form))), pattern(template_in(form)) {
    form.get("timeout", timeout);
    form.finish();
    if (timeout > Call::kLongestWait) throw wire::BadInput("timeout: it is an hour at most");
  }

  /// It waits a second at a time, so that a caller who has left or is revoked meanwhile gets
  /// nothing.
  template <class Attempt>
  auto wait(const Call& call, const Attempt& attempt) const {
    for (wire::Duration left = timeout.value_or(wire::Duration());;) {
      const wire::Duration step = std::min<wire::Duration>(left, std::chrono::seconds(1));
      left -= step;
      auto found = attempt(step);
      if (step > wire::Duration()) call.require_caller();
      if (found || left == wire::Duration()) return found;
    }
  }

  client::Space space;
  wire::Template pattern;
  std::optional<wire::Duration> timeout;
};

void reply_with_tuple(const Call& call, std::optional<wire::Tuple> tuple, Head head = {}) {
  call.reply(wire::Map{{"tuple", tuple ? wire::Value(std::move(*tuple)) : wire::Value()}},
             std::move(head));
}

}  // namespace

void post_out(Call& call) {
  const std::string body = call.exchange.read_body(Call::kJsonBytes);
  Form form(body);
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
  wire::checked_size(*tuple);
  if (const Receipt receipt(call, body); !receipt.found()) {
    wire::Batch batch{
        .changes = {wire::Put{
            .space = call.client().space(name).name(), .tuple = std::move(*tuple), .ttl = ttl}}};
    receipt.add_to(batch);
    client::Connection& connection = connection_of(call.client());
    connection.call(connection.root(), std::move(batch));
  }
  call.reply_empty();
}

void post_rd(Call& call) {
  const Search search(call, call.form());
  reply_with_tuple(call, search.wait(call, [&](wire::Duration time) {
    return search.space.rd(search.pattern, time);
  }));
}

void post_in(Call& call) {
  const std::string body = call.exchange.read_body(Call::kJsonBytes);
  const Search search(call, Form(body));
  const Receipt receipt(call, body);
  if (receipt.found()) return reply_with_tuple(call, receipt.taken());
  std::optional<client::Claim> claim = search.wait(
      call, [&](wire::Duration time) { return search.space.claim(search.pattern, time); });
  if (!claim) return reply_with_tuple(call, std::nullopt);

  // The tuple stays, claimed, until its caller has shown by closing the connection that it has it.
  call.outlasts_caller = true;
  reply_with_tuple(call, claim->tuple(), {200, {{"Connection", "close"}}});
  if (!call.exchange.channel().was_received()) return claim->release();
  wire::Batch batch;
  receipt.add_to(batch, claim->tuple());
  claim->complete_with(std::move(batch));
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
