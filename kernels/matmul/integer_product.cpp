#include "kernels/matmul/integer_product.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "jobs/arrays/input_stream.hpp"
#include "jobs/arrays/integers.hpp"
#include "jobs/arrays/secret.hpp"

namespace skep::kernels {
namespace {

using Integers = jobs::InputStream<std::int64_t>;

/// Rows of B that are used together, so that they stay in the processor's cache.
constexpr std::int64_t kDepth = 32;

#if defined(__x86_64__) && !defined(SKEP_NO_CLONES)
#define SKEP_VECTOR_CLONES [[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#else
#define SKEP_VECTOR_CLONES
#endif

/// Each sum is kept twice. Modulo 2^64 it is exact whenever it fits, even if its terms do not. In
/// float64 it is near enough to tell whether it does.
SKEP_VECTOR_CLONES void add_multiple(std::int64_t factor, const std::int64_t* __restrict row,
                                     std::int64_t count, std::int64_t* __restrict wrapped,
                                     double* __restrict rough) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    wrapped[i] = static_cast<std::int64_t>(static_cast<std::uint64_t>(wrapped[i]) +
                                           static_cast<std::uint64_t>(factor) *
                                               static_cast<std::uint64_t>(row[i]));
    rough[i] += static_cast<double>(factor) * static_cast<double>(row[i]);
  }
}

/// A weighted sum, kept in the same two ways. Modulo 2^64 it shows every error but those in the top
/// few bits, which the rough one shows.
struct Weighed {
  std::uint64_t wrapped = 0;
  double rough = 0;
  /// Of the terms' magnitudes, which bounds the rounding.
  double size = 0;
};

Weighed weigh(const std::int64_t* row, const std::vector<Weighed>& weights) {
  Weighed sum;
  for (const Weighed& weight : weights) {
    const std::int64_t number = *row++;
    sum.wrapped += static_cast<std::uint64_t>(number) * weight.wrapped;
    sum.rough += static_cast<double>(number) * weight.rough;
    sum.size += std::abs(static_cast<double>(number)) * weight.size;
  }
  return sum;
}

}  // namespace

void multiply_integers(const ProductTask& task, jobs::Context& context, std::int64_t* c) {
  const jobs::MatmulArgs& shape = task.shape;
  Integers a_stream(context, task.a_range(), shape.a_element);
  Integers b_stream(context, task.b_range(), shape.b_element);
  const std::int64_t* a = a_stream.view(shape.rows * shape.inner);
  std::vector<double> rough(jobs::to_size(shape.rows * shape.columns));
  for (std::int64_t done = 0; done < shape.inner; done += kDepth) {
    const std::int64_t depth = std::min(kDepth, shape.inner - done);
    const std::int64_t* b = b_stream.view(depth * shape.columns);
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      for (std::int64_t k = 0; k < depth; ++k) {
        add_multiple(a[row * shape.inner + done + k], b + k * shape.columns, shape.columns,
                     c + row * shape.columns, rough.data() + row * shape.columns);
      }
    }
  }
  for (const double estimate : rough) {
    if (std::abs(estimate - static_cast<double>(*c++)) > 0x1p63) jobs::throw_past_int64();
  }
}

std::optional<std::int64_t> find_wrong_integer_row(const ProductTask& task,
                                                   jobs::Context& context) {
  const jobs::MatmulArgs& shape = task.shape;
  jobs::Secret secret;
  std::vector<Weighed> weights(jobs::to_size(shape.columns));
  for (Weighed& weight : weights) {
    for (int part = 0; part < 4; ++part)
      weight.wrapped = weight.wrapped << 16 | static_cast<std::uint64_t>(secret.index(1 << 16));
    weight.rough = secret.weight();
    weight.size = std::abs(weight.rough);
  }
  Integers b(context, task.b_range(), shape.b_element);
  std::vector<Weighed> weighed_b(jobs::to_size(shape.inner));
  for (Weighed& sum : weighed_b) sum = weigh(b.view(shape.columns), weights);

  const std::int64_t output = task.b_range().end;
  Integers a(context, task.a_range(), shape.a_element);
  Integers c(context, {output, output + 1}, shape.element());
  const double rounding = 4 * static_cast<double>(shape.inner + shape.columns + 2) *
                          std::numeric_limits<double>::epsilon();
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    const Weighed expected = weigh(a.view(shape.inner), weighed_b);
    const Weighed found = weigh(c.view(shape.columns), weights);
    if (found.wrapped != expected.wrapped ||
        std::abs(found.rough - expected.rough) > rounding * expected.size) {
      return row;
    }
  }
  return std::nullopt;
}

}  // namespace skep::kernels
