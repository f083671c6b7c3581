#include "jobs/factor/blocks.hpp"

#include "jobs/factor/tuning.hpp"
#include "wire/error.hpp"

namespace skep::jobs::factor {
namespace {

// A varint holds seven bits in each byte, lowest first. The top bit says that more follow.
constexpr int kVarintBits = 7;
constexpr int kVarintMore = 1 << kVarintBits;

void push_varint(std::string& out, std::int64_t number) {
  for (; number >= kVarintMore; number >>= kVarintBits) {
    out.push_back(static_cast<char>(number % kVarintMore + kVarintMore));
  }
  out.push_back(static_cast<char>(number));
}

std::int64_t pop_varint(std::string_view& bytes) {
  std::int64_t number = 0;
  for (int shift = 0; shift < 63 && !bytes.empty(); shift += kVarintBits) {
    const std::int64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= (byte % kVarintMore) << shift;
    if (byte < kVarintMore) return number;
  }
  throw wire::BadInput("the factor job's list of blocks is damaged");
}

}  // namespace

Block Block::of_number(std::size_t digits) {
  const auto length = static_cast<std::int64_t>(digits);
  return {.bytes = length + 1,
          .cost = number_cost(digits),
          .large_digits = digits > kMidDigits ? length : 0};
}

Block& Block::operator+=(const Block& next) {
  bytes += next.bytes;
  cost += next.cost;
  large_digits += next.large_digits;
  return *this;
}

void BlockCutter::add(const Block& number) {
  append(number);
  while (blocks_.size() >= kMaxBlocks) {
    grain_ *= 2;
    for (const Block& block : std::exchange(blocks_, {})) append(block);
  }
}

void BlockCutter::append(const Block& block) {
  const bool full = blocks_.empty() || blocks_.back().cost >= grain_ ||
                    blocks_.back().large_digits >= kBlockLargeDigits;
  if (full) {
    blocks_.push_back(block);
  } else {
    blocks_.back() += block;
  }
}

wire::Bytes pack_blocks(std::span<const Block> blocks) {
  wire::Bytes packed;
  for (const Block& block : blocks) {
    push_varint(packed.data, block.bytes);
    push_varint(packed.data, block.cost);
    push_varint(packed.data, block.large_digits);
  }
  return packed;
}

std::vector<Block> unpack_blocks(const wire::Bytes& packed) {
  std::vector<Block> blocks;
  for (std::string_view rest = packed.data; !rest.empty();) {
    Block& block = blocks.emplace_back();
    block.bytes = pop_varint(rest);
    block.cost = pop_varint(rest);
    block.large_digits = pop_varint(rest);
  }
  return blocks;
}

}  // namespace skep::jobs::factor
