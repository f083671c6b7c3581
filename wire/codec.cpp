#include "wire/codec.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <limits>
#include <msgpack.hpp>

#include "wire/error.hpp"
#include "wire/limits.hpp"
#include "wire/text.hpp"
#include "wire/value_builder.hpp"

namespace skep::wire {
namespace {

constexpr std::int8_t kBlobExtension = 1;
constexpr std::size_t kBlobRefBytes = sizeof(Hash) + 8 + 8;

class Encoder {
 public:
  Encoder() { out_.reserve(240); }

  void write(const char* data, std::size_t size) { out_.append(data, size); }
  std::string take() { return std::move(out_); }

  void pack(const List& list) {
    packer_.pack_array(length(list));
    for (const Value& item : list) pack(item);
  }

  void pack(const Value& value) {
    switch (value.type()) {
      case Type::nil:
        packer_.pack_nil();
        break;
      case Type::boolean:
        packer_.pack(value.as<bool>());
        break;
      case Type::integer:
        packer_.pack_int64(value.as<std::int64_t>());
        break;
      case Type::real:
        // The library's own pack_double writes 2.0 as the integer 2, and -0.0 as 0.
        out_ += '\xcb';
        append_big_endian(std::bit_cast<std::uint64_t>(value.as<double>()));
        break;
      case Type::string:
        packer_.pack(value.as<std::string>());
        break;
      case Type::bytes:
        packer_.pack_bin(length(value.as<Bytes>().data));
        out_ += value.as<Bytes>().data;
        break;
      case Type::blob:
        pack_blob(value.as<BlobRef>());
        break;
      case Type::list:
        pack(value.as<List>());
        break;
      case Type::map:
        packer_.pack_map(length(value.as<Map>()));
        for (const auto& [key, item] : value.as<Map>()) {
          packer_.pack(key);
          pack(item);
        }
        break;
    }
  }

 private:
  static std::uint32_t length(const auto& items) {
    if (!std::in_range<std::uint32_t>(items.size()))
      throw BadInput("one value is larger than 4 GiB");
    return static_cast<std::uint32_t>(items.size());
  }

  void append_big_endian(std::uint64_t word) {
    for (int shift = 56; shift >= 0; shift -= 8) out_ += static_cast<char>(word >> shift);
  }

  void pack_blob(const BlobRef& blob) {
    packer_.pack_ext(kBlobRefBytes, kBlobExtension);
    out_.append(blob.hash.begin(), blob.hash.end());
    append_big_endian(static_cast<std::uint64_t>(blob.size));
    append_big_endian(static_cast<std::uint64_t>(blob.server));
  }

  std::string out_;
  msgpack::packer<Encoder> packer_{*this};
};

/// The library's own unpacker allocates from declared lengths, so only its parser is used.
class Decoder : public msgpack::null_visitor, public ValueBuilder {
 public:
  using ValueBuilder::ValueBuilder;

  bool visit_nil() { return push({}); }
  bool visit_boolean(bool value) { return push(value); }
  bool visit_negative_integer(std::int64_t value) { return push(value); }
  bool visit_float32(float value) { return push(double{value}); }
  bool visit_float64(double value) { return push(value); }
  bool visit_bin(const char* data, std::uint32_t size) { return push(Bytes{{data, size}}); }

  bool visit_positive_integer(std::uint64_t value) {
    if (!std::in_range<std::int64_t>(value)) throw BadInput("an integer is above 2^63 - 1");
    return push(static_cast<std::int64_t>(value));
  }

  bool visit_str(const char* data, std::uint32_t size) {
    const std::string_view text(data, size);
    if (!is_utf8(text)) throw BadInput("a string is not UTF-8");
    return push_text(text);
  }

  bool visit_ext(const char* data, std::uint32_t size) {
    if (size != 1 + kBlobRefBytes || data[0] != kBlobExtension) {
      throw BadInput("an extension value is not a blob reference");
    }
    BlobRef blob;
    std::memcpy(blob.hash.data(), data + 1, sizeof(Hash));
    blob.size = big_endian(data + 1 + sizeof(Hash));
    blob.server = ServerId{big_endian(data + 1 + sizeof(Hash) + 8)};
    if (blob.size < 0) throw BadInput("a blob reference has a negative size");
    return push(blob);
  }

  bool start_array(std::uint32_t declared) { return open_list(declared); }
  bool start_map(std::uint32_t declared) { return open_map(declared); }
  bool end_array() { return close(); }
  bool end_map() { return close(); }

 private:
  static std::int64_t big_endian(const char* data) {
    std::uint64_t word = 0;
    for (int i = 0; i < 8; ++i) word = word << 8 | static_cast<unsigned char>(data[i]);
    return static_cast<std::int64_t>(word);
  }
};

std::size_t text_size(const std::string& text) {
  if (!is_utf8(text)) {
    throw BadInput(fmt::format("'{}' is not UTF-8 text; store it as bytes", printable(text)));
  }
  return 5 + text.size();
}

std::size_t bounded_size(const Value& value, std::size_t depth, std::size_t& values) {
  if (++values > limits::kTupleValues)
    throw BadInput(
        fmt::format("a tuple holds more than {} values; use a blob", limits::kTupleValues));
  if (const auto* text = value.get_if<std::string>()) return text_size(*text);
  if (const auto* bytes = value.get_if<Bytes>()) return 5 + bytes->data.size();
  if (value.type() == Type::blob) return 3 + kBlobRefBytes;
  if (value.type() != Type::list && value.type() != Type::map) return 9;
  if (depth == limits::kTupleDepth) {
    throw BadInput(fmt::format("a tuple is nested more than {} deep", limits::kTupleDepth));
  }
  std::size_t size = 5;
  if (const auto* list = value.get_if<List>()) {
    for (const Value& item : *list) size += bounded_size(item, depth + 1, values);
  } else {
    for (const auto& [key, item] : value.as<Map>()) {
      size += text_size(key) + bounded_size(item, depth + 1, values);
    }
  }
  return size;
}

}  // namespace

std::string encode(const Value& value) {
  Encoder encoder;
  encoder.pack(value);
  return encoder.take();
}

std::string encode(const List& list) {
  Encoder encoder;
  encoder.pack(list);
  return encoder.take();
}

Value decode(std::string_view bytes, std::size_t most_values) {
  Decoder decoder(most_values);
  std::size_t used = 0;
  if (!msgpack::parse(bytes.data(), bytes.size(), used, decoder) || used != bytes.size()) {
    throw BadInput("not exactly one MessagePack value");
  }
  return decoder.take();
}

void decode_each(std::string_view bytes, const std::function<void(Value)>& take) {
  for (std::size_t used = 0; used < bytes.size();) {
    Decoder decoder(SIZE_MAX);
    if (!msgpack::parse(bytes.data(), bytes.size(), used, decoder))
      throw BadInput("not a series of MessagePack values");
    take(decoder.take());
  }
}

std::int64_t leading_integer(std::string_view bytes) {
  struct FirstItem : msgpack::null_visitor {
    bool start_array(std::uint32_t /*declared*/) { return !std::exchange(within, true); }
    bool start_map(std::uint32_t /*declared*/) { return false; }
    bool end_array_item() { return false; }
    bool visit_positive_integer(std::uint64_t value) {
      if (within && std::in_range<std::int64_t>(value)) number = static_cast<std::int64_t>(value);
      return false;
    }
    bool within = false;
    std::int64_t number = 0;
  } first;
  msgpack::parse(bytes.data(), bytes.size(), first);
  return first.number;
}

std::size_t checked_size(const Tuple& tuple) {
  if (tuple.empty() || tuple.size() > limits::kTupleFields) {
    throw BadInput(
        fmt::format("a tuple has 1 to {} fields, not {}", limits::kTupleFields, tuple.size()));
  }
  std::size_t size = 5;
  std::size_t values = 0;
  for (const Value& field : tuple) size += bounded_size(field, 1, values);
  if (size > limits::kTupleBytes) size = encode(tuple).size();
  if (size > limits::kTupleBytes) {
    throw BadInput(fmt::format("a tuple of {} bytes is over the limit of {}; use a blob", size,
                               format_size(limits::kTupleBytes)));
  }
  return size;
}

}  // namespace skep::wire
