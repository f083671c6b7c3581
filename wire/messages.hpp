#pragma once

// Every message between a client and a space server. docs/protocol.md describes them in full.

#include "wire/fields.hpp"
#include "wire/range_set.hpp"
#include "wire/template.hpp"

namespace skep::wire {

/// The protocol that this build speaks as a client and as a server, and the oldest that it serves.
inline constexpr std::int64_t kProtocol = 2;
inline constexpr std::int64_t kOldestProtocol = 1;

/// This build's version, such as "1.2.3".
std::string_view release();

// A server draws these three from one counter that only rises, across restarts too. A tuple's id
// is therefore also its place in line and, if it has a key, its version.
enum class TupleId : std::int64_t { none };
enum class ClaimId : std::int64_t { none };
enum class SessionId : std::int64_t { none };
/// Chosen by the client, rising from 1 within a session.
enum class RequestId : std::int64_t { none };
/// Chosen by the client at random, for a group of uploads.
enum class PinId : std::int64_t {};

/// How long to wait. Absent is for ever.
using Timeout = std::optional<Duration>;

/// A tuple as it stands in a space.
struct Entry {
  TupleId id{};
  std::string space;
  std::string key;
  Tuple tuple;
  /// The server's running time since the tuple, or the first under its key, was written.
  Duration age{};
  /// It may have been claimed before.
  bool used = false;
  /// Of a tuple that is read while a claim with a note has it: for how long, and that note.
  std::optional<Duration> held;
  std::optional<double> note;
  SKEP_TERSE
  SKEP_FIELDS(id, space, key, tuple, age, used, held, note)
};

// Replies.

struct Failure {
  SKEP_TYPE(failure)
  Code code = Code::failed;
  std::string message;
  SKEP_FIELDS(code, message)
};

struct Welcome {
  SKEP_TYPE(welcome)
  std::int64_t protocol = 1;
  std::string release;
  /// Not the one asked for, if that has expired.
  SessionId session{};
  ServerId server{};
  /// The name under which the server knows the caller.
  std::string device;
  /// The caller may only lend its processor.
  bool guest = false;
  /// The caller's IP address, as the server sees it.
  std::string address;
  /// The caller may only do the tasks that it is given.
  bool pilot = false;
  SKEP_FIELDS(protocol, release, session, server, device, guest, address, pilot)
};

struct Pong {
  SKEP_TYPE(pong)
  std::int64_t serial = 0;
  /// The requests that the server is still working on. Any other open one should be sent again.
  std::vector<RequestId> busy;
  SKEP_FIELDS(serial, busy)
};

/// The server has no session on this connection: say hello again.
struct Detached {
  SKEP_TYPE(detached)
  SKEP_FIELDS()
};

struct Applied {
  SKEP_TYPE(applied)
  /// Of the tuple that the batch's first put wrote or kept.
  TupleId version{};
  SKEP_FIELDS(version)
};

struct Page {
  SKEP_TYPE(page)
  std::vector<Entry> entries;
  /// Pass as `after` to go on from here.
  TupleId cursor{};
  /// The page is full, and more may match.
  bool more = false;
  /// The request stays open, and further pages will follow under its id.
  bool following = false;
  /// The `after` that this page answers, so that a follower can tell if it missed one.
  TupleId after{};
  /// Of the space, in the reply to an `Await`.
  std::int64_t revision = 0;
  /// For a read that starts to follow: tuples past `after` have been taken, and some may have
  /// matched.
  bool gap = false;
  SKEP_FIELDS(entries, cursor, more, following, after, revision, gap)
};

struct Number {
  SKEP_TYPE(number)
  std::int64_t value = 0;
  SKEP_FIELDS(value)
};

/// With no entries, nothing matched in time.
struct Granted {
  SKEP_TYPE(granted)
  ClaimId claim{};
  std::vector<Entry> entries;
  SKEP_FIELDS(claim, entries)
};

struct Renewed {
  SKEP_TYPE(renewed)
  std::vector<ClaimId> lost;
  SKEP_FIELDS(lost)
};

struct Paired {
  SKEP_TYPE(paired)
  std::string name;
  SKEP_FIELDS(name)
};

struct BlobState {
  SKEP_TYPE(blob_state)
  /// How much of the upload the server holds.
  std::int64_t have = 0;
  bool sealed = false;
  SKEP_FIELDS(have, sealed)
};

/// A blob's bytes in a message. They are held as a `Value`, so coding them makes no second copy.
class Chunk {
 public:
  Chunk(std::string bytes = {}) : value_(Bytes{std::move(bytes)}) {}

  [[nodiscard]] const std::string& bytes() const { return value_.as<Bytes>().data; }
  [[nodiscard]] Value to_value() const { return value_; }
  static Chunk from_value(const Value& value);

 private:
  Value value_;
};

struct BlobData {
  SKEP_TYPE(blob_data)
  Chunk data;
  SKEP_FIELDS(data)
};

using ReplyBody = std::variant<Failure, Welcome, Pong, Detached, Applied, Page, Number, Granted,
                               Renewed, Paired, BlobState, BlobData>;

// The guards and changes of a batch.

/// The key has this version. `TupleId::none` means that it is absent.
struct HasVersion {
  SKEP_TYPE(has_version)
  std::string space;
  std::string key;
  TupleId version{};
  SKEP_FIELDS(space, key, version)
};

/// The claim is live.
struct Holds {
  SKEP_TYPE(holds)
  ClaimId claim{};
  SKEP_FIELDS(claim)
};

using Guard = std::variant<HasVersion, Holds>;

struct Put {
  SKEP_TYPE(put)
  std::string space;
  Tuple tuple;
  /// Replaces the tuple under the same key, claimed or not.
  std::string key;
  /// If the key is taken, change nothing instead.
  bool keep = false;
  std::optional<Duration> ttl;
  /// Never stored, so gone after a restart.
  bool fleeting = false;
  /// These devices cannot claim the tuple at first. A restart forgets this.
  std::vector<std::string> shun;
  Duration shun_for{};
  /// Shuns every device but this one.
  std::string favour;
  SKEP_TERSE
  SKEP_FIELDS(space, tuple, key, keep, ttl, fleeting, shun, shun_for, favour)
};

/// Removes the tuple under a key, claimed or not, if there is one.
struct Remove {
  SKEP_TYPE(remove)
  std::string space;
  std::string key;
  SKEP_FIELDS(space, key)
};

/// Removes every match, claimed or not.
struct Erase {
  SKEP_TYPE(erase)
  std::string space;
  Template match;
  SKEP_FIELDS(space, match)
};

/// Removes these tuples of a claim, or all of them. A lapsed claim has none.
struct Complete {
  SKEP_TYPE(complete)
  ClaimId claim{};
  std::vector<TupleId> tuples;
  SKEP_FIELDS(claim, tuples)
};

/// Returns these tuples of a claim, or all of them, to their old places.
struct Release {
  SKEP_TYPE(release)
  ClaimId claim{};
  std::vector<TupleId> tuples;
  /// Its holder has failed at them. They rest from claims that are not fleeting, for longer each
  /// time.
  bool failed = false;
  SKEP_FIELDS(claim, tuples, failed)
};

/// Makes a space if it is not there, and sets or clears its time to live.
struct MakeSpace {
  SKEP_TYPE(make_space)
  std::string space;
  std::optional<Duration> ttl;
  SKEP_FIELDS(space, ttl)
};

/// Removes a space and all in it, if it is there.
struct DropSpace {
  SKEP_TYPE(drop_space)
  std::string space;
  SKEP_FIELDS(space)
};

using Change = std::variant<Put, Remove, Erase, Complete, Release, MakeSpace, DropSpace>;

// Requests. Each names the reply that it gets, unless that is a `Failure`.

struct Hello {
  SKEP_TYPE(hello)
  using Reply = Welcome;
  std::int64_t protocol = 1;
  std::int64_t oldest_protocol = 1;
  std::string release;
  /// The session to resume, if any.
  SessionId session{};
  SKEP_FIELDS(protocol, oldest_protocol, release, session)
};

struct Ping {
  SKEP_TYPE(ping)
  using Reply = Pong;
  std::int64_t serial = 0;
  SKEP_FIELDS(serial)
};

/// Ends the session. It has no reply.
struct Bye {
  SKEP_TYPE(bye)
  SKEP_FIELDS()
};

/// Turns an invitation, whose key made this connection, into membership for `key`.
struct Pair {
  SKEP_TYPE(pair)
  using Reply = Paired;
  Bytes key;
  std::string name;
  /// If the name is taken, add a number to it instead of failing.
  bool adapt_name = false;
  SKEP_FIELDS(key, name, adapt_name)
};

struct Batch {
  SKEP_TYPE(batch)
  using Reply = Applied;
  std::vector<Guard> guards;
  std::vector<Change> changes;
  /// Pins to end, unless the batch is refused as `full`, `lapsed` or `missing_blob`.
  std::vector<PinId> unpin;
  /// May use the disk's reserve: for writes that free space, such as a cancel.
  bool urgent = false;
  SKEP_TERSE
  SKEP_FIELDS(guards, changes, unpin, urgent)
};

/// The oldest matches, left in place. With none, it waits for one.
struct Read {
  SKEP_TYPE(read)
  using Reply = Page;
  std::string space;
  Template match;
  /// Only the tuple under this key.
  std::string key;
  TupleId after{};
  std::int64_t limit = 1;
  Timeout timeout;
  /// Claimed tuples too.
  bool claimed = false;
  /// Once there is no backlog, stay open and send every new match, even one taken at once.
  bool follow = false;
  SKEP_TERSE
  SKEP_FIELDS(space, match, key, after, limit, timeout, claimed, follow)
};

struct Count {
  SKEP_TYPE(count)
  using Reply = Number;
  std::string space;
  Template match;
  SKEP_FIELDS(space, match)
};

/// Waits until the space's revision is not this one, and gives it with the space's first page. It
/// changes whenever a tuple is added or removed.
struct Await {
  SKEP_TYPE(await)
  using Reply = Page;
  std::string space;
  std::int64_t revision = 0;
  Timeout timeout;
  SKEP_FIELDS(space, revision, timeout)
};

/// Takes up to `limit` matches under a lease: the oldest of the first space, then of the next.
/// With none, it waits for one.
struct Claim {
  SKEP_TYPE(claim)
  using Reply = Granted;
  /// Those that do not exist are passed over. It fails if none does.
  std::vector<std::string> spaces;
  Template match;
  std::int64_t limit = 1;
  Duration lease = std::chrono::seconds(10);
  Timeout timeout;
  /// Not stored, so it lapses in a restart. For a claim that is completed at once.
  bool fleeting = false;
  /// For whoever reads the claimed tuples. A restart forgets it.
  std::optional<double> note;
  /// Instead of a match: the tuple under this key, taken from whoever holds it. It does not wait.
  std::string seize;
  SKEP_TERSE
  SKEP_FIELDS(spaces, match, limit, lease, timeout, fleeting, note, seize)
};

struct Renew {
  SKEP_TYPE(renew)
  using Reply = Renewed;
  std::vector<ClaimId> claims;
  SKEP_FIELDS(claims)
};

/// What each step of an upload names. Each step pins the blob, or renews the pin.
struct Upload {
  BlobRef blob;
  PinId pin{};
  SKEP_FIELDS(blob, pin)
};

/// Asks how much of a blob the server has.
struct BlobOffer {
  SKEP_TYPE(blob_offer)
  using Reply = BlobState;
  Upload upload;
  SKEP_FIELDS(upload)
};

/// Has no effect if it would leave a hole; the reply says where to go on.
struct BlobWrite {
  SKEP_TYPE(blob_write)
  using Reply = BlobState;
  Upload upload;
  std::int64_t offset = 0;
  Chunk data;
  SKEP_FIELDS(upload, offset, data)
};

/// Verifies and syncs a whole upload. One that does not match its hash starts again from 0.
struct BlobSeal {
  SKEP_TYPE(blob_seal)
  using Reply = BlobState;
  Upload upload;
  SKEP_FIELDS(upload)
};

struct BlobRead {
  SKEP_TYPE(blob_read)
  using Reply = BlobData;
  BlobRef blob;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  SKEP_FIELDS(blob, offset, size)
};

/// Asks which of some blobs the server still keeps. The reply has a byte for each: 1 if it does.
struct BlobCensus {
  SKEP_TYPE(blob_census)
  using Reply = BlobData;
  /// End to end.
  Bytes hashes;
  SKEP_FIELDS(hashes)
};

/// Asks for this many bytes of nothing, to time the link.
struct Echo {
  SKEP_TYPE(echo)
  using Reply = BlobData;
  std::int64_t size = 0;
  SKEP_FIELDS(size)
};

using RequestBody = std::variant<Hello, Ping, Bye, Pair, Batch, Read, Count, Await, Claim, Renew,
                                 BlobOffer, BlobWrite, BlobSeal, BlobRead, BlobCensus, Echo>;

struct Request {
  RequestId id{};
  /// Requests whose replies the client has. The server forgets their outcomes.
  RangeSet acks;
  RequestBody body;
};

struct Reply {
  /// `RequestId::none` for a reply about the connection itself.
  RequestId id{};
  ReplyBody body;
};

std::string encode_request(RequestId id, const RangeSet& acks, const RequestBody& body);
std::string encode_reply(const Reply& reply);

/// These throw `BadInput`. `id` is set first, so that a malformed request can be answered.
Request decode_request(std::string_view frame, RequestId& id);
Reply decode_reply(std::string_view frame);

}  // namespace skep::wire
