// A conversation with a real server: frames, each after its length in two bytes.

#include "space/server.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/space/open_gate.hpp"
#include "wire/codec.hpp"
#include "wire/manual_loop.hpp"
#include "wire/memory_link.hpp"

namespace skep::fuzz {
namespace {

using namespace std::chrono_literals;

/// False if it is no request.
bool reads_back(std::string_view frame) {
  if (auto reply = wire::attempt([&] { return wire::decode_reply(frame); })) {
    const std::string again = wire::encode_reply(*reply);
    expect(wire::encode_reply(wire::decode_reply(again)) == again, "a reply reads back as itself");
  } else {
    expect(reply.failed_with(wire::Code::bad_input), "a malformed reply is bad input");
  }
  wire::RequestId id{};
  auto request = wire::attempt([&] { return wire::decode_request(frame, id); });
  if (!request) return false;
  const std::string again = wire::encode_request(id, request->acks, request->body);
  const wire::Request second = wire::decode_request(again, id);
  expect(wire::encode_request(id, second.acks, second.body) == again,
         "a request reads back as itself");
  return true;
}

std::string conversation(const std::vector<wire::RequestBody>& requests) {
  std::string frames;
  wire::RangeSet acks;
  std::int64_t id = 0;
  for (const wire::RequestBody& request : requests) {
    if (id > 1) acks.insert(id - 1);
    const std::string frame = wire::encode_request(wire::RequestId{++id}, acks, request);
    frames += {static_cast<char>(frame.size()), static_cast<char>(frame.size() >> 8)};
    frames += frame;
  }
  return frames;
}

}  // namespace

bool run_messages(std::string_view input) {
  wire::ManualLoop loop;
  wire::MemoryNetwork network(loop);
  space::MemoryStore store;
  const auto blobs = space::make_blob_table();
  test::OpenGate gate;
  const space::Server::Parts parts{wire::ServerId{1}, &store, blobs.get(), &gate};
  std::optional<space::Server> server(std::in_place, loop, parts);
  server->apply({.changes = {wire::MakeSpace{"s"}}});
  server->listen(network.listen("server"));
  std::optional<wire::Reply> last;
  auto link = network.dialer({})(
      "server", {.message = [&](std::string_view frame) { last = wire::decode_reply(frame); }});
  const auto greet = [&] {
    link->send(wire::encode_request({}, {}, wire::Hello{}));
    loop.run_for(0s);
    expect(std::holds_alternative<wire::Welcome>(last.value().body), "the server answers a hello");
  };
  greet();

  bool accepted = false;
  while (input.size() > 2) {
    const std::string_view frame = input.substr(
        2, static_cast<unsigned char>(input[0]) + 256U * static_cast<unsigned char>(input[1]));
    input.remove_prefix(2 + frame.size());
    accepted = reads_back(frame) || accepted;
    link->send(std::string(frame));
    loop.run_for(100ms);
  }
  loop.run_for(3s);
  greet();
  link.reset();
  server.reset();
  server.emplace(loop, parts);  // Whatever it has stored, it can load.
  return accepted;
}

Seeds message_seeds() {
  const wire::Upload upload{{wire::sha256("honey"), 5, wire::ServerId{1}}, wire::PinId{7}};
  const wire::Tuple tuple{"job", 1, 2.5, wire::List{true, {}}, wire::Map{{"k", wire::Bytes{"v"}}}};
  const wire::Template pattern{"job", wire::Type::integer, wire::Any{}, wire::Any{}, wire::Any{}};
  const wire::Batch two{
      .changes = {wire::Put{"s", tuple, "k", false, 1s}, wire::Put{.space = "s",
                                                                   .tuple = tuple,
                                                                   .fleeting = true,
                                                                   .shun = {"anyone"},
                                                                   .shun_for = 200ms}}};
  Seeds seeds{
      conversation(
          {two, wire::Read{"s", pattern}, wire::Count{"s", pattern}, wire::Ping{1}, wire::Bye{}}),
      conversation({wire::Read{.space = "s", .timeout = 2s, .follow = true},
                    wire::Await{"s", 2, 1s}, wire::Claim{{"s", "t"}, pattern, 2, 300ms}, two,
                    wire::Claim{.spaces = {"s"}, .note = 1.5, .seize = "k"}}),
      conversation({wire::Batch{.changes = {wire::MakeSpace{"t", 500ms}, wire::Put{"t", {1}},
                                            wire::Erase{"s", pattern}, wire::Remove{"t", "k"},
                                            wire::DropSpace{"s"}}},
                    wire::Hello{.release = "1"}, wire::Pair{{"key"}, "name"}}),
      conversation({wire::BlobOffer{upload}, wire::BlobWrite{upload, 0, {"hon"}},
                    wire::BlobWrite{upload, 3, {"ey"}}, wire::BlobSeal{upload},
                    wire::Batch{.changes = {wire::Put{"s", {upload.blob}}}, .unpin = {upload.pin}},
                    wire::BlobRead{upload.blob, 1, 3}, wire::Echo{9}})};
  // A fresh server's ids are small, so one of these is the claim's.
  for (std::int64_t id = 4; id < 9; ++id) {
    const wire::ClaimId claim{id};
    seeds.push_back(conversation(
        {two, wire::Claim{{"s"}, {}, 2}, wire::Renew{{claim}},
         wire::Batch{{wire::Holds{claim}, wire::HasVersion{"s", "none"}},
                     {wire::Release{claim, {wire::TupleId{id - 1}}}, wire::Complete{claim}}}}));
  }
  return seeds;
}

}  // namespace skep::fuzz
