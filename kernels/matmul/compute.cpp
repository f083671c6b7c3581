#include "kernels/matmul/compute.hpp"

#include <cblas.h>

#include "jobs/arrays/input_stream.hpp"
#include "jobs/arrays/integers.hpp"
#include "kernels/matmul/integer_product.hpp"

namespace skep::kernels {
namespace {

/// C += A B, where B and C are dense and the rows of A are `a_stride` apart.
template <class T>
void add_product(std::int64_t rows, std::int64_t inner, std::int64_t columns, const T* a,
                 std::int64_t a_stride, const T* b, T* c) {
  const auto m = static_cast<blasint>(rows);
  const auto k = static_cast<blasint>(inner);
  const auto n = static_cast<blasint>(columns);
  const auto lda = static_cast<blasint>(a_stride);
  const T one = 1;
  if constexpr (std::is_same_v<T, float>) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, a, lda, b, n, one, c, n);
  } else if constexpr (std::is_same_v<T, double>) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, a, lda, b, n, one, c, n);
  } else {
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, a, lda, b, n, &one, c, n);
  }
}

/// BLAS packs B anew in each call, so A is joined into one block. B need not be: BLAS works through
/// the inner dimension in steps anyway, so each input of B is used where it lies.
template <class T>
void multiply_blocks(const ProductTask& task, jobs::Context& context, T* c) {
  const jobs::MatmulArgs& shape = task.shape;
  jobs::InputStream<T> a_stream(context, task.a_range(), shape.a_element);
  jobs::InputStream<T> b_stream(context, task.b_range(), shape.b_element);
  const T* a = a_stream.view(shape.rows * shape.inner);
  const std::int64_t to_gather = rows_to_gather(shape.columns);
  for (std::int64_t done = 0; done < shape.inner;) {
    const std::int64_t in_place = b_stream.in_place() / shape.columns;
    const std::int64_t depth =
        std::min(shape.inner - done, in_place >= to_gather / 2 ? in_place : to_gather);
    add_product(shape.rows, depth, shape.columns, a + done, shape.inner,
                b_stream.view(depth * shape.columns), c);
    done += depth;
  }
}

void multiply_blocks(const ProductTask& task, jobs::Context& context, std::int64_t* c) {
  multiply_integers(task, context, c);
}

template <class T>
void regroup_rows(const RegroupTask& task, jobs::Context& context, T* output) {
  const jobs::Range inputs{0, static_cast<std::int64_t>(context.input_count())};
  jobs::InputStream<T> stream(context, inputs, task.element);
  for (std::int64_t row = 0; row < task.rows; ++row) {
    for (std::int64_t block = 0; block < task.blocks; ++block) {
      const jobs::Range columns = jobs::share(task.columns, task.blocks, block);
      stream.read(output + task.rows * columns.begin + row * columns.size(), columns.size());
    }
  }
}

template <class T>
void add_terms(const SumTask& task, jobs::Context& context, T* output) {
  jobs::InputStream<T> stream(context, {0, task.terms}, task.element);
  for (std::int64_t term = 0; term < task.terms; ++term) {
    const T* numbers = stream.view(task.count);
    for (std::int64_t i = 0; i < task.count; ++i) {
      if constexpr (std::is_integral_v<T>) {
        if (__builtin_add_overflow(output[i], numbers[i], &output[i])) jobs::throw_past_int64();
      } else {
        output[i] += numbers[i];
      }
    }
  }
}

/// Calls `fill` with a pointer to zeros of the type that `element` stands for.
template <class Fill>
jobs::Pages filled_output(std::int64_t bytes, formats::Element element, Fill fill) {
  jobs::Pages output(bytes);
  jobs::with_any_type(element,
                      [&]<class T>(T) { fill(reinterpret_cast<T*>(output.bytes().data())); });
  return output;
}

}  // namespace

jobs::Pages compute(const RegroupTask& task, jobs::Context& context) {
  return filled_output(task.output_bytes(), task.element,
                       [&](auto* output) { regroup_rows(task, context, output); });
}

jobs::Pages compute(const ProductTask& task, jobs::Context& context) {
  return filled_output(task.output_bytes(), task.shape.element(),
                       [&](auto* output) { multiply_blocks(task, context, output); });
}

jobs::Pages compute(const SumTask& task, jobs::Context& context) {
  return filled_output(task.output_bytes(), task.element,
                       [&](auto* output) { add_terms(task, context, output); });
}

}  // namespace skep::kernels
