#pragma once

#include <cstddef>
#include <cstdint>

#include "wire/time.hpp"

/// Every bound that a server or a decoder enforces. docs/protocol.md lists them for clients.
namespace skep::wire::limits {

/// One tuple, as MessagePack.
inline constexpr std::size_t kTupleBytes = 4 << 20;
/// Values in a tuple, at any depth. Each takes far more memory than its shortest encoding.
inline constexpr std::size_t kTupleValues = 500'000;
/// Fields in a tuple or a template.
inline constexpr std::size_t kTupleFields = 255;
/// Lists and maps within one another in a tuple, counting the tuple.
inline constexpr std::size_t kTupleDepth = 32;
/// The same for a whole message, which wraps its tuples in a few levels.
inline constexpr std::size_t kMessageDepth = kTupleDepth + 8;
/// One message, as MessagePack.
inline constexpr std::size_t kMessageBytes = 16 << 20;
/// Values in a request, or in a text of JSON.
inline constexpr std::size_t kMessageValues = 2'000'000;
/// The name of a space, and the key of a tuple.
inline constexpr std::size_t kNameBytes = 200;
/// Tuples in one reply. A reply also stops growing once it holds `kPageBytes`, and so does a
/// batch: a ping waits behind either, and a slow link must not seem dead.
inline constexpr std::size_t kPageTuples = 4096;
inline constexpr std::size_t kPageBytes = 512 << 10;
/// Requests of one session that wait, or whose outcomes are not yet acknowledged.
inline constexpr std::size_t kOpenRequests = 4096;
/// Sessions of one device. A new one displaces the longest silent that is not connected.
inline constexpr std::size_t kDeviceSessions = 1024;
/// Waiting requests of one device, and the memory that they hold.
inline constexpr std::size_t kDeviceWaiters = 16'384;
inline constexpr std::size_t kDeviceWaiterBytes = 64 << 20;
/// Messages that a server has yet to handle, or to send: of one connection, and of one device.
inline constexpr std::size_t kConnectionBacklog = 32 << 20;
inline constexpr std::size_t kDeviceBacklog = 96 << 20;
/// A connection may have this much whatever its device's others have, so that they cannot block it.
inline constexpr std::size_t kAssuredBacklog = 64 << 10;
/// Requests to pair that one invitation may have refused.
inline constexpr std::int64_t kPairingAttempts = 10;
/// Blobs that one device's uploads have pinned on one server.
inline constexpr std::size_t kPinnedBlobs = 1'000'000;
/// Bytes of a blob in one message.
inline constexpr std::int64_t kChunkBytes = 256 << 10;
/// Any lease, timeout or time to live: a century, which keeps sums of them from overflowing.
inline constexpr Duration kLongest = std::chrono::years(100);

}  // namespace skep::wire::limits
