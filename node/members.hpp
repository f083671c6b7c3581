#pragma once

// A server's own view of its tuples, for its gate.

#include "client/grid_tuples.hpp"
#include "space/table.hpp"

namespace skep::node {

template <class Body>
std::optional<Body> find_body(space::Table& table, const std::string& space,
                              const std::string& key) {
  space::Space* found = table.find_space(space);
  const space::Stored* tuple = found != nullptr ? space::Table::find(*found, key) : nullptr;
  return tuple != nullptr ? client::body_of<Body>(tuple->tuple) : std::nullopt;
}

}  // namespace skep::node
