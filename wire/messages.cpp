#include "wire/messages.hpp"

#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::wire {

std::string_view release() { return SKEP_RELEASE; }

Chunk Chunk::from_value(const Value& value) {
  Chunk chunk;
  chunk.value_ = value;
  static_cast<void>(chunk.bytes());  // Anything else is refused here, at the edge.
  return chunk;
}

std::string encode_request(RequestId id, const RangeSet& acks, const RequestBody& body) {
  List frame;
  frame.reserve(3);
  frame.push_back(to_value(id));
  frame.push_back(to_value(body));
  frame.push_back(acks.to_value());
  return encode(frame);
}

std::string encode_reply(const Reply& reply) {
  List frame;
  frame.reserve(2);
  frame.push_back(to_value(reply.id));
  frame.push_back(to_value(reply.body));
  return encode(frame);
}

Request decode_request(std::string_view frame, RequestId& id) {
  Value value;
  try {
    value = decode(frame, limits::kMessageValues);
  } catch (const BadInput&) {
    id = RequestId{leading_integer(frame)};
    throw;
  }
  const List& parts = value.as<List>();
  if (parts.size() < 2) throw BadInput("a request is a list of an id, a body and acks");
  id = from_value<RequestId>(parts[0]);
  return {.id = id,
          .acks = parts.size() > 2 ? RangeSet::from_value(parts[2]) : RangeSet(),
          .body = from_value<RequestBody>(parts[1])};
}

Reply decode_reply(std::string_view frame) {
  const Value value = decode(frame);
  const List& parts = value.as<List>();
  if (parts.size() < 2) throw BadInput("a reply is a list of an id and a body");
  return {from_value<RequestId>(parts[0]), from_value<ReplyBody>(parts[1])};
}

}  // namespace skep::wire
