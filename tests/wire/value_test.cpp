// Values in their forms, templates, and the small parsers.
#include <doctest/doctest.h>

#include <limits>
#include <random>
#include <set>

#include "wire/address.hpp"
#include "wire/codec.hpp"
#include "wire/json.hpp"
#include "wire/limits.hpp"
#include "wire/messages.hpp"
#include "wire/text.hpp"

namespace skep::wire {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

List awkward_values() {
  using Integer = std::numeric_limits<std::int64_t>;
  using Real = std::numeric_limits<double>;
  return {Value(),
          true,
          2,
          2.0,
          0.0,
          -0.0,
          Real::quiet_NaN(),
          -Real::infinity(),
          Real::denorm_min(),
          1e300,
          Integer::min(),
          Integer::max(),
          "2",
          "é\0\n"s,
          Bytes{"2"},
          Bytes{"\xff"},
          BlobRef{{1, 2}, 3, ServerId{Integer::max()}},
          Value(List{}),
          Value(Map{}),
          Value(List{1, "x"}),
          Value(Map{{"b", 1}, {"a", Value()}}),
          Value(Map{{"$bytes", "AA"}})};
}

TEST_CASE("awkward values survive MessagePack and JSON") {
  for (const Value& value : awkward_values()) {
    CAPTURE(to_json(value));
    CHECK(decode(encode(value)) == value);
    CHECK(parse_json(to_json(value)) == value);
  }
}

TEST_CASE("a value matches itself, its type and any, and no other value") {
  const List values = awkward_values();
  for (const Value& field : values) {
    CHECK(matches({Any{}}, Tuple(1, field)));
    for (const Value& other : values) {
      const Pattern literal = Pattern::from_value(Pattern(other).to_value());
      const Pattern type = Pattern::from_value(Pattern(other.type()).to_value());
      CHECK(literal.matches(field) == (&field == &other));
      CHECK(type.matches(field) == (field.type() == other.type()));
    }
  }
}

TEST_CASE("a template matches only tuples of its length, unless it is empty") {
  CHECK_FALSE(matches({Any{}}, {1, 2}));
  CHECK_FALSE(matches({1, 2, Any{}}, {1, 2}));
  CHECK(matches({}, {1, 2}));
  CHECK_THROWS_AS(Pattern::from_value(3), BadInput);
  CHECK_THROWS_AS(Pattern::from_value("number"), BadInput);
}

TEST_CASE("malformed MessagePack is refused") {
  for (const std::string& bytes : {
           ""s,
           "\x01\x01"s,                                // trailing bytes
           "\xdd\xff\xff\xff\xff\x01"s,                // four billion items
           "\xdf\xff\xff\xff\xff"s,                    // as many entries
           "\xc6\xff\xff\xff\xff"s,                    // as many bytes
           "\xcf\x80\0\0\0\0\0\0\0"s,                  // 2^63
           "\xa1\xff"s,                                // not UTF-8
           "\xa2\xc0\x80"s,                            // an overlong form
           "\xa3\xed\xa0\x80"s,                        // a surrogate
           "\x81\x01\x01"s,                            // a key that is not a string
           "\x82\xa1k\x01\xa1k\x02"s,                  // a key twice
           "\xd4\x01\x00"s,                            // a short blob reference
           "\xc7\x30\x01"s + std::string(48, '\xff'),  // a negative size
           "\xc1"s,
       }) {
    CAPTURE(printable(bytes));
    CHECK_THROWS_AS(decode(bytes), BadInput);
  }
  const std::string whole = encode(awkward_values());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(decode(whole.substr(0, size)), BadInput);
  }
}

TEST_CASE("nesting is refused one level past its limit") {
  CHECK_NOTHROW(decode(std::string(limits::kMessageDepth, '\x91') + '\x01'));
  CHECK_THROWS_AS(decode(std::string(limits::kMessageDepth + 1, '\x91') + '\x01'), BadInput);
  CHECK_THROWS_AS(parse_json(std::string(100'000, '[') + std::string(100'000, ']')), BadInput);
}

TEST_CASE("JSON tells floats from integers, and refuses what no value can hold") {
  CHECK(to_json(List{2, 2.0, Bytes{"hi"}}) == R"([2,2.0,{"$bytes":"aGk"}])");
  CHECK_FALSE(parse_json("hello"));
  for (const char* text : {"9223372036854775808", "-9223372036854775809", R"({"$float":"x"})",
                           R"({"$bytes":"!"})", R"({"$blob":{}})", R"({"a":1,"a":2})"}) {
    CHECK_THROWS_AS(parse_json(text), BadInput);
  }
}

TEST_CASE("a request's unknown fields are ignored, and its absent ones have their defaults") {
  RequestId id{};
  const auto read = [&](const char* json) { return decode_request(encode(*parse_json(json)), id); };
  CHECK(std::get<Claim>(read(R"([7,{"type":"claim","colour":1}])").body).lease == 10s);
  CHECK_THROWS_WITH(read(R"([8,{"type":"claim","limit":"x"}])"), doctest::Contains("limit"));
  CHECK_THROWS_WITH(read(R"([8,{"type":"blob_write","data":"x"}])"), doctest::Contains("data"));
  CHECK_THROWS_WITH(read(R"([9,{"type":"dance"}])"), doctest::Contains("dance"));
  CHECK(id == RequestId{9});
}

TEST_CASE("a range set agrees with a plain set") {
  std::mt19937_64 random(1);
  RangeSet ranges;
  std::set<std::int64_t> plain;
  for (int step = 0; step < 500; ++step) {
    const auto first = static_cast<std::int64_t>(random() % 60);
    const auto end = first + static_cast<std::int64_t>(random() % 6);
    const bool adds = random() % 2 == 0;
    RangeSet run;
    run.insert(first, end);
    adds ? ranges.insert(run) : ranges.erase(run);
    for (std::int64_t number = first; number < end; ++number) {
      adds ? static_cast<void>(plain.insert(number)) : static_cast<void>(plain.erase(number));
    }
    REQUIRE(ranges.size() == std::ssize(plain));
    REQUIRE(RangeSet::from_value(ranges.to_value()) == ranges);
    for (std::int64_t number = 70, missing = 70; number >= 0; --number) {
      if (!plain.contains(number)) missing = number;
      REQUIRE(ranges.next_missing(number) == missing);
    }
  }
  CHECK_THROWS_AS(RangeSet::from_value(List{1, -1}), BadInput);
  CHECK_THROWS_AS(RangeSet::from_value(List{1, std::numeric_limits<std::int64_t>::max()}),
                  BadInput);
}

TEST_CASE("durations, sizes and numbers are read whole or not at all") {
  CHECK(parse_duration("500ms") == 500ms);
  CHECK(parse_duration("1.5h") == 90min);
  CHECK(parse_duration("2") == 2s);
  CHECK(parse_size("1.5G") == 3 << 29);
  CHECK(parse_integer("9", 1, 9) == 9);
  CHECK(parse_positive("0.5") == 0.5);
  for (const char* text : {"", "-1", "1x", " 1", "nan", "inf", "1e999"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_duration(text), BadInput);
    CHECK_THROWS_AS(parse_size(text), BadInput);
    CHECK_THROWS_AS(parse_integer(text, 1, 9), BadInput);
    CHECK_THROWS_AS(parse_positive(text), BadInput);
  }
  CHECK_THROWS_AS(parse_size("99999999T"), BadInput);
}

TEST_CASE("text for people is short, and safe on a terminal") {
  CHECK(format_duration(185s) == "3m05s");
  CHECK(format_size(64 << 20) == "64.0 MiB");
  CHECK(printable("é\x1b\n\xff") == "é\\x1b\\n\\xff");
  CHECK(to_utf8("a\xff") == "a\xef\xbf\xbd");
}

TEST_CASE("an address is a host and perhaps a port") {
  CHECK(Address::parse("localhost").text() == "localhost:7537");
  CHECK(Address::parse("[::1]:80").host == "::1");
  CHECK(Address::parse("[::1]").text() == "[::1]:7537");
  for (const char* text :
       {"", ":80", "a:", "a:65536", "a:-1", "a b", "::1", "[::1", "[::1]80", "a;b"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(Address::parse(text), BadInput);
  }
}

TEST_CASE("a terse struct leaves out its defaults, and nothing else") {
  CHECK(wire::to_value(wire::Claim{}) == wire::Value(wire::Map()));
  const wire::Value none = wire::to_value(wire::Claim{.limit = 0});
  CHECK(none == wire::Value(wire::Map{{"limit", 0}}));
  CHECK(wire::from_value<wire::Claim>(none).limit == 0);
  CHECK(wire::to_value(wire::Number{}) == wire::Value(wire::Map{{"value", 0}}));
}

}  // namespace
}  // namespace skep::wire
