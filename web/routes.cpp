#include "web/routes.hpp"

#include <fmt/core.h>

#include "client/drivers.hpp"
#include "wire/json.hpp"

namespace skep::web {
namespace {

enum class Access {
  /// The API: a credential, and no other site's page.
  member,
  /// The API without a credential.
  invited,
  /// It shows more if there is a credential. Other sites may link to it.
  page,
};

struct Route {
  std::string_view method;
  /// `*` is one part of the path, and `**` all the rest.
  std::string_view path;
  void (*answer)(Call&);
  Access access = Access::member;
};

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "", get_page, Access::page},
    {"GET", "pair", get_pairing_page, Access::page},
    {"GET", "page/*", get_page_file, Access::page},
    {"GET", "metrics", get_metrics},
    {"GET", "api/v1/openapi.yaml", get_description},
    {"POST", "api/v1/pair", post_pairing, Access::invited},
    {"GET", "api/v1/session", get_session},
    {"GET", "api/v1/devices", get_devices},
    {"GET", "api/v1/share", get_share},
    {"GET", "api/v1/events", get_events},
    {"GET", "api/v1/jobs", get_jobs},
    {"POST", "api/v1/jobs", post_job},
    {"GET", "api/v1/jobs/*", get_job},
    {"DELETE", "api/v1/jobs/*", delete_job},
    {"POST", "api/v1/jobs/*/cancel", post_cancel},
    {"POST", "api/v1/jobs/*/retry", post_retry},
    {"GET", "api/v1/jobs/*/preview", get_preview},
    {"GET", "api/v1/jobs/*/logs", get_logs},
    {"GET", "api/v1/jobs/*/files/**", get_job_file},
    {"POST", "api/v1/blobs", post_blob},
    {"GET", "api/v1/blobs/*", get_blob},
    {"PUT", "api/v1/uploads/*", put_upload},
    {"PATCH", "api/v1/uploads/*", patch_upload},
    {"DELETE", "api/v1/uploads/*", delete_upload},
    {"POST", "api/v1/tuples/out", post_out},
    {"POST", "api/v1/tuples/rd", post_rd},
    {"POST", "api/v1/tuples/in", post_in},
    {"POST", "api/v1/tuples/list", post_list},
    {"POST", "api/v1/tuples/count", post_count},
});

/// A client may close its half of the connection once it has sent a request, so a quick one is
/// answered regardless.
constexpr auto kHangUpGrace = std::chrono::seconds(2);

/// What stands for the wildcards, if the path is the route's.
std::optional<std::vector<std::string>> match(const Route& route,
                                              std::span<const std::string> path) {
  std::vector<std::string> names;
  for (const std::string& part : wire::split(route.path, '/')) {
    if (path.empty()) return std::nullopt;
    if (part.starts_with('*')) {
      names.push_back(path.front());
    } else if (part != path.front()) {
      return std::nullopt;
    }
    for (path = path.subspan(1); part == "**" && !path.empty(); path = path.subspan(1))
      names.back() += "/" + path.front();
  }
  return path.empty() ? std::optional(names) : std::nullopt;
}

Refusal refusal_for(const wire::Error& error) {
  switch (error.code()) {
    case wire::Code::bad_input:
      return {400, "bad_input", error.what()};
    case wire::Code::missing_blob:
      return {404, "missing_blob", error.what()};
    case wire::Code::conflict:
      return {409, "conflict", error.what()};
    case wire::Code::refused:
      return {403, "refused", error.what()};
    case wire::Code::full:
      return {507, "full", error.what()};
    case wire::Code::interrupted:
    case wire::Code::unreachable:
      return {503, "unavailable", "the server is stopping, or cannot reach the grid; try again"};
    default:
      return {500, "failed", error.what()};
  }
}

void route_call(Call& call) {
  Exchange& exchange = call.exchange;
  const std::string method = exchange.method() == "HEAD" ? "GET" : exchange.method();
  call.services.guard.check_host(exchange);
  if (!Guard::is_private(exchange.channel())) {
    if (method != "GET")
      throw Refusal(403, "https_only", "this server speaks only HTTPS to other machines");
    return exchange.reply({302, {{"Location", fmt::format("https://{}/", exchange.field("Host"))}}},
                          {});
  }

  const Route* chosen = nullptr;
  std::string allowed;
  for (const Route& route : kRoutes) {
    std::optional<std::vector<std::string>> names = match(route, exchange.path());
    if (!names) continue;
    allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", route.method);
    if (route.method != method) continue;
    chosen = &route;
    call.names = std::move(*names);
  }
  const Access access = chosen != nullptr ? chosen->access : Access::member;
  if (access != Access::page) Guard::check_origin(exchange);
  auto caller = find_caller(call.client(), call.services.guard.token_in(exchange));
  if (caller && (access != Access::member ||
                 has_page_key(call.client(), *caller, Guard::page_key_in(exchange)))) {
    call.caller = std::move(*caller);
    exchange.channel().busy = true;
  } else if (access == Access::member) {
    throw unpaired();
  }
  if (chosen != nullptr) return chosen->answer(call);
  if (allowed.empty()) throw Refusal(404, "not_found", "there is no such route");
  throw Refusal(405, "wrong_method", "this route takes " + allowed, {{"Allow", allowed}});
}

}  // namespace

void dispatch(Services& services, Exchange& exchange) {
  Call call{services, exchange};
  const client::ThreadDriver::Patience patience([&, earliest = Clock::now() + kHangUpGrace] {
    return !call.outlasts_caller && Clock::now() > earliest && exchange.channel().has_hung_up();
  });
  try {
    route_call(call);
  } catch (const jobs::desk::NotFound& error) {
    throw Refusal(404, "not_found", error.what());
  } catch (const wire::Error& error) {
    throw refusal_for(error);
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    throw Refusal(500, "failed", error.what());
  }
}

void refuse(Exchange& exchange, const Refusal& refusal) {
  Head head{refusal.status, refusal.fields};
  head.fields["Content-Type"] = "application/json";
  const wire::Map error{{"code", refusal.code}, {"message", refusal.what()}};
  exchange.reply(std::move(head), wire::to_json(wire::Map{{"error", error}}) + "\n");
}

}  // namespace skep::web
