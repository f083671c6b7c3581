#pragma once

// Reading whole sets of tuples through a session.

#include "client/session.hpp"

namespace skep::client {

using Entries = std::vector<wire::Entry>;

/// A read that does not wait, of as much as fits a page.
wire::Read read_now(std::string space, wire::Template match = {});
/// A read that does not wait, of the tuple under a key, claimed or not.
wire::Read read_key(std::string space, std::string key);

/// Every match of `read`, page after page. A tuple replaced meanwhile appears once, as the newer.
[[nodiscard]] Handle list_all(Session& session, wire::Read read, wire::Done<Entries> done);

/// Calls `changed` with all of a small space's tuples: at first, and again after each change.
[[nodiscard]] Handle mirror(Session& session, std::string space,
                            std::function<void(const Entries&)> changed);

/// Calls `arrived` with each match of `read` once, in order, across reconnections. It ends with an
/// error, or with an empty page when the read's timeout is up. `gap` is called before a page if
/// matches may have come and gone while the read was not open.
[[nodiscard]] Handle follow(Session& session, wire::Read read, wire::Done<Entries> arrived,
                            std::function<void()> gap = {});

}  // namespace skep::client
