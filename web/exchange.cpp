#include "web/exchange.hpp"

#include <fmt/core.h>

#include <utility>
// Asio 1.74 needs <utility> first.
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace skep::web {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kRunBytes = 64 << 10;

Refusal malformed(const std::string& why) { return {400, "bad_request", why}; }

std::string percent_decoded(std::string_view text, bool plus_is_space) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::array byte{static_cast<std::uint8_t>(plus_is_space && text[i] == '+' ? ' ' : text[i])};
    if (text[i] == '%') {
      if (!wire::from_hex(text.substr(i + 1, 2), byte)) throw malformed("the URL has a stray %");
      i += 2;
    }
    plain += static_cast<char>(byte[0]);
  }
  return plain;
}

}  // namespace

struct Exchange::Reader {
  Channel& channel;
  /// What has come and is not yet parsed.
  std::string unread;
  std::optional<http::request_parser<http::buffer_body>> parser;

  /// Gives the parser some input.
  void feed(Clock::time_point deadline) {
    for (bool starved = unread.empty();; starved = true) {
      if (starved) {
        const std::size_t kept = unread.size();
        // Beast bounds the head, but not a chunk's own header.
        if (kept > kRunBytes) throw malformed("a line of the request is too long");
        std::array<char, kHeadBytes> arrived;  // NOLINT: it is only written to.
        unread.append(arrived.data(), channel.read(arrived, deadline));
      }
      boost::beast::error_code error;
      unread.erase(0, parser->put(boost::asio::buffer(unread), error));
      if (!error || error == http::error::need_buffer) return;
      if (error == http::error::header_limit)
        throw Refusal(431, "too_large", "the request's head is too large");
      if (error != http::error::need_more) throw malformed("this is not HTTP: " + error.message());
    }
  }
};

void Exchange::serve(Channel& channel, const std::function<void(Exchange&)>& answer,
                     const std::function<void(Exchange&, const Refusal&)>& refuse) {
  Reader reader{channel};
  for (bool open = true; open;) {
    Exchange exchange(reader);
    try {
      exchange.read_head();
      answer(exchange);
    } catch (const Refusal& refusal) {
      if (exchange.status_ != 0) return;
      refuse(exchange, refusal);
    } catch (const Cut& cut) {
      const bool idle = reader.unread.empty() && !reader.parser->got_some();
      if (!cut.stalled || idle || exchange.status_ != 0) return;
      refuse(exchange, {408, "stalled", "the request took too long to arrive"});
    }
    channel.busy = false;
    open = exchange.keep_alive_;
  }
  channel.finish();
}

void Exchange::read_head() {
  auto& parser = reader_.parser.emplace();
  parser.header_limit(kHeadBytes);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // Each route has its own.
  for (const auto deadline = Clock::now() + kPatience; !parser.is_header_done();)
    reader_.feed(deadline);
  const auto target = parser.get().target();
  read_target({target.data(), target.size()});
}

void Exchange::read_target(std::string_view target) {
  if (!target.starts_with('/')) throw malformed("the path must start with a slash");
  const std::size_t mark = std::min(target.find('?'), target.size());
  for (const std::string& part : wire::split(target.substr(1, mark - 1), '/'))
    path_.push_back(percent_decoded(part, false));
  if (mark == target.size()) return;
  for (const std::string& pair : wire::split(target.substr(mark + 1), '&')) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    query_[percent_decoded(pair.substr(0, equals), true)] =
        percent_decoded(pair.substr(std::min(equals + 1, pair.size())), true);
  }
}

Channel& Exchange::channel() const { return reader_.channel; }

std::string Exchange::method() const { return std::string(reader_.parser->get().method_string()); }

std::optional<std::string> Exchange::query(const std::string& name) const {
  const auto found = query_.find(name);
  return found == query_.end() ? std::nullopt : std::optional(found->second);
}

std::string Exchange::field(const std::string& name) const {
  std::string values;
  for (auto [next, end] = reader_.parser->get().equal_range(name); next != end; ++next)
    values += (values.empty() ? "" : "; ") + std::string(next->value());
  return values;
}

std::string Exchange::read_body(std::int64_t limit) {
  std::string body;
  read_runs(limit, false, [&](std::string_view run) { body += run; });
  return body;
}

void Exchange::read_body(std::int64_t limit, const std::function<void(std::string_view)>& take) {
  read_runs(limit, true, take);
}

void Exchange::read_runs(std::int64_t limit, bool patient,
                         const std::function<void(std::string_view)>& take) {
  auto& parser = *reader_.parser;
  const auto require_within = [&](std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(limit))
      throw Refusal(413, "too_large", "the body is larger than " + wire::format_size(limit));
  };
  require_within(parser.content_length().value_or(0));
  if (!parser.is_done() && boost::beast::iequals(field("Expect"), "100-continue"))
    channel().write("HTTP/1.1 100 Continue\r\n\r\n");
  std::string run(kRunBytes, '\0');
  std::uint64_t total = 0;
  for (auto deadline = Clock::now() + kPatience; !parser.is_done();) {
    auto& room = parser.get().body() = {run.data(), run.size()};
    reader_.feed(deadline);
    require_within(total += run.size() - room.size);
    take({run.data(), run.size() - room.size});
    if (patient) deadline = Clock::now() + kPatience;
  }
}

void Exchange::reply(Head head, std::string_view body) {
  begin_reply(std::move(head), std::ssize(body));
  write(body);
}

void Exchange::begin_reply(Head head, std::optional<std::int64_t> size) {
  status_ = head.status;
  // The rest of a body that was not read would be taken for the next request.
  keep_alive_ = size && reader_.parser->is_done() && reader_.parser->keep_alive() &&
                !head.fields.contains("Connection");
  if (size && head.status != 204 && head.status != 304)
    head.fields["Content-Length"] = std::to_string(*size);
  if (!keep_alive_) head.fields["Connection"] = "close";
  head.fields.insert(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  const auto reason =
      http::obsolete_reason(http::int_to_status(static_cast<unsigned>(head.status)));
  std::string text = fmt::format("HTTP/1.1 {} {}\r\n", head.status, std::string(reason));
  for (const auto& [name, value] : head.fields) {
    if (value.find_first_of("\r\n") != std::string::npos) throw Cut();
    text += fmt::format("{}: {}\r\n", name, value);
  }
  channel().write(text + "\r\n");
}

void Exchange::write(std::string_view data) {
  if (reader_.parser->get().method() != http::verb::head) channel().write(data);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        (byte < 128 && std::isalnum(byte) != 0) || c == '-' || c == '.' || c == '_' || c == '~';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace skep::web
