#include "kernels/matmul/freivalds.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "jobs/arrays/input_stream.hpp"
#include "jobs/arrays/secret.hpp"
#include "kernels/matmul/integer_product.hpp"

namespace skep::kernels {
namespace {

using jobs::Complex;
using jobs::to_size;

constexpr int kSampledColumns = 3;

double extent(double number) { return std::abs(number); }
double extent(Complex number) { return std::abs(number.real()) + std::abs(number.imag()); }

/// The test of one product, whose numbers are `T`. It computes in float64 or complex128.
template <class T>
class Freivalds {
 public:
  Freivalds(const ProductTask& task, jobs::Context& context)
      : task_(task), shape_(task.shape), context_(context), weights_(to_size(shape_.columns)) {
    jobs::Secret secret;
    for (double& weight : weights_) weight = secret.weight();
    for (int i = 0; std::is_same_v<T, float> && i < kSampledColumns; ++i) {
      samples_.push_back({.column = secret.index(shape_.columns)});
    }
  }

  /// The first row of the product that is wrong, from 0.
  std::optional<std::int64_t> find_wrong_row() {
    // One NaN in B would leave every row unchecked, when it only spoils a column.
    if (!weigh_b()) {
      context_.doubt();
      leave_out_columns_not_finite();
      weigh_b();
    }
    const std::int64_t output = task_.b_range().end;
    jobs::InputStream<T> a(context_, task_.a_range(), shape_.a_element);
    jobs::InputStream<T> c(context_, {output, output + 1}, shape_.element());
    for (std::int64_t row = 0; row < shape_.rows; ++row) {
      if (!is_right(a.view(shape_.inner), c.view(shape_.columns))) return row;
    }
    return std::nullopt;
  }

 private:
  using Wide = std::conditional_t<std::is_same_v<T, Complex>, Complex, double>;
  using Limits = std::numeric_limits<std::conditional_t<std::is_same_v<T, float>, float, double>>;

  /// A sum, and the sum of its terms' magnitudes, which bounds its rounding.
  struct Sum {
    Wide value{};
    double size = 0;
  };

  struct Sample {
    std::int64_t column = 0;
    std::vector<T> numbers;
  };

  Sum weigh(const T* row) const {
    Sum sum;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (weights_[i] == 0) continue;
      const Wide term = Wide{row[i]} * weights_[i];
      sum.value += term;
      sum.size += extent(term);
    }
    return sum;
  }

  /// Finds B r and the sampled columns. Returns whether B r is finite.
  bool weigh_b() {
    jobs::InputStream<T> b(context_, task_.b_range(), shape_.b_element);
    weighed_b_.resize(to_size(shape_.inner));
    for (Sample& sample : samples_) sample.numbers.resize(weighed_b_.size());
    bool is_finite = true;
    for (std::size_t i = 0; i < weighed_b_.size(); ++i) {
      const T* row = b.view(shape_.columns);
      Sum& sum = weighed_b_[i] = weigh(row);
      // What underflows here may be multiplied by a huge number of A.
      if (sum.size > 0) sum.size += std::numeric_limits<double>::min();
      is_finite = is_finite && std::isfinite(sum.size);
      for (Sample& sample : samples_) sample.numbers[i] = row[sample.column];
    }
    return is_finite;
  }

  void leave_out_columns_not_finite() {
    jobs::InputStream<T> b(context_, task_.b_range(), shape_.b_element);
    for (std::int64_t i = 0; i < shape_.inner; ++i) {
      const T* row = b.view(shape_.columns);
      for (std::size_t column = 0; column < weights_.size(); ++column) {
        if (!std::isfinite(extent(row[column]))) weights_[column] = 0;
      }
    }
  }

  bool is_right(const T* a_row, const T* c_row) const {
    Sum expected;
    for (std::size_t i = 0; i < weighed_b_.size(); ++i) {
      expected.value += Wide{a_row[i]} * weighed_b_[i].value;
      expected.size += extent(a_row[i]) * weighed_b_[i].size;
    }
    if (!agrees(weigh(c_row).value, expected, shape_.columns)) return false;

    for (const Sample& sample : samples_) {
      Sum entry;
      for (std::size_t i = 0; i < sample.numbers.size(); ++i) {
        const Wide term = Wide{a_row[i]} * Wide{sample.numbers[i]};
        entry.value += term;
        entry.size += extent(term);
      }
      if (!agrees(c_row[sample.column], entry, 1)) return false;
    }
    return true;
  }

  /// Whether rounding alone can have made `found` of `expected`, a weighted sum of `entries`.
  /// The bound holds for any order of summation, and if tiny results are flushed to zero.
  [[nodiscard]] bool agrees(Wide found, const Sum& expected, std::int64_t entries) const {
    // No weight is below 1, so below this size no entry of a right product has overflowed.
    const bool is_conclusive = expected.size < Limits::max() / 4;
    if (!is_conclusive) {
      context_.doubt();
      return true;
    }
    constexpr double kParts = std::is_same_v<T, Complex> ? 2 : 1;
    const double terms = kParts * static_cast<double>(shape_.inner + 2);
    const auto count = static_cast<double>(entries);
    const double in_product = std::expm1(terms * Limits::epsilon());
    const double in_check = 2 * (terms + count) * std::numeric_limits<double>::epsilon();
    const double underflow = 8 * terms * count * Limits::min();
    return extent(found - expected.value) <= (in_product + in_check) * expected.size + underflow;
  }

  const ProductTask& task_;
  const jobs::MatmulArgs& shape_;
  jobs::Context& context_;
  std::vector<double> weights_;
  std::vector<Sample> samples_;
  std::vector<Sum> weighed_b_;
};

}  // namespace

std::optional<std::string> check_product(const ProductTask& task, jobs::Context& context) {
  const std::optional<std::int64_t> row =
      jobs::with_any_type(task.shape.element(), [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>) {
          return find_wrong_integer_row(task, context);
        } else {
          return Freivalds<T>(task, context).find_wrong_row();
        }
      });
  if (!row) return std::nullopt;
  return fmt::format("row {} of the tile is not the product of its inputs", *row + 1);
}

}  // namespace skep::kernels
