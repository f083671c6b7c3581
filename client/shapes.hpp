#pragma once

// Skep's own tuples are all (type, label, body), where the body is a struct's map.
// grid_tuples.hpp and job_tuples.hpp define each of them, and the spaces that they live in.

#include "wire/log.hpp"
#include "wire/messages.hpp"

namespace skep::client {

/// Spaces whose names start with this are Skep's own.
inline constexpr std::string_view kOwnSpaces = "skep.";

template <class Body>
wire::Tuple tuple_of(const Body& body, wire::Value label = {}) {
  wire::Tuple tuple;
  tuple.reserve(3);
  tuple.emplace_back(Body::kType);
  tuple.push_back(std::move(label));
  tuple.push_back(wire::to_value(body));
  return tuple;
}

/// Writes `body` under `key`, which is its label too.
template <class Body>
wire::Put put_keyed(std::string space, const std::string& key, const Body& body) {
  return {.space = std::move(space), .tuple = tuple_of(body, key), .key = key};
}

template <class Body>
wire::Template every(wire::Pattern label = wire::Any{}) {
  return {Body::kType, std::move(label), wire::Any{}};
}

/// Nothing if the tuple is of another type, or is malformed: a stray tuple must not stop a device.
template <class Body>
std::optional<Body> body_of(const wire::Tuple& tuple) {
  const auto* type = tuple.size() == 3 ? tuple[0].get_if<std::string>() : nullptr;
  if (type == nullptr || *type != Body::kType) return std::nullopt;
  try {
    return wire::from_value<Body>(tuple[2]);
  } catch (const wire::BadInput& cause) {
    wire::log_warning("ignoring a malformed " + std::string(Body::kType) +
                      " tuple: " + cause.what());
    return std::nullopt;
  }
}

/// The well-formed bodies of one type, oldest first.
template <class Body>
std::vector<Body> bodies_of(const std::vector<wire::Entry>& entries) {
  std::vector<Body> bodies;
  for (const wire::Entry& entry : entries) {
    if (auto body = body_of<Body>(entry.tuple)) bodies.push_back(std::move(*body));
  }
  return bodies;
}

}  // namespace skep::client
