#pragma once

#include <cstddef>
#include <cstdint>

#include "wire/time.hpp"

/// Every bound that a server or a decoder enforces. docs/protocol.md lists them for clients.
namespace skep::wire::limits {

/// One tuple, as MessagePack.
inline constexpr std::size_t kTupleBytes = 4 << 20;
/// Fields in a tuple or a template.
inline constexpr std::size_t kTupleFields = 255;
/// Lists and maps within one another in a tuple, counting the tuple.
inline constexpr std::size_t kTupleDepth = 32;
/// The same for a whole message, which wraps its tuples in a few levels.
inline constexpr std::size_t kMessageDepth = kTupleDepth + 8;
/// One message, as MessagePack.
inline constexpr std::size_t kMessageBytes = 16 << 20;
/// The name of a space, and the key of a tuple.
inline constexpr std::size_t kNameBytes = 200;
/// Tuples in one reply. A reply also stops growing once it holds `kPageBytes`.
inline constexpr std::size_t kPageTuples = 4096;
inline constexpr std::size_t kPageBytes = 2 << 20;
/// Requests of one session that wait, or whose outcomes are not yet acknowledged.
inline constexpr std::size_t kOpenRequests = 4096;
/// Bytes of a blob in one message.
inline constexpr std::int64_t kChunkBytes = 256 << 10;
/// Any lease, timeout or time to live: a century, which keeps sums of them from overflowing.
inline constexpr Duration kLongest = std::chrono::years(100);

}  // namespace skep::wire::limits
