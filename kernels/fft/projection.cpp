#include "kernels/fft/projection.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "jobs/arrays/secret.hpp"
#include "kernels/fft/recipe.hpp"

namespace skep::kernels {
namespace {

using DoubleLimits = std::numeric_limits<double>;

/// Rounding moves a projection by a few epsilons of |r| |X| at most, and mostly by far less.
constexpr double kProjectionSlack = 256 * DoubleLimits::epsilon();

struct Projection {
  Complex value;
  double tolerance = 0;
};

/// The Euclidean norm, scaled so that squares neither overflow nor vanish.
double norm_of(Line line) {
  double largest = DoubleLimits::min();
  for (const Complex point : line) {
    largest = std::max({largest, std::abs(point.real()), std::abs(point.imag())});
  }
  const double scale = 1 / largest;
  double sum = 0;
  for (const Complex point : line) sum += std::norm(point * scale);
  return largest * std::sqrt(sum);
}

Complex dot(Line line, Line weights) {
  Complex sum;
  for (std::size_t i = 0; i < line.size(); ++i) sum += times(line[i], weights[i]);
  return sum;
}

/// What the projection of each line's output should be, given the transform of the weights.
std::vector<Projection> project_inputs(FftRecipe& recipe, Line weights, jobs::Context& context) {
  const auto length = static_cast<double>(weights.size());
  std::vector<Projection> expected;
  recipe.load(context).for_each_line([&](std::int64_t index, Line line) {
    // The rounding of a product of spectra follows its factors, even where the product is small.
    const Line filter = recipe.filter_row(index);
    const double factors = filter.empty() ? 0 : norm_of(line) * norm_of(filter) * std::sqrt(length);
    recipe.prepare(index, line);
    const double size = norm_of(line) + factors;
    const bool is_conclusive = size < DoubleLimits::max() / (64 * length * length);
    const double tolerance =
        length * (kProjectionSlack * size * recipe.gain() + DoubleLimits::min());
    expected.push_back(
        {dot(line, weights) * recipe.gain(), is_conclusive ? tolerance : DoubleLimits::infinity()});
  });
  return expected;
}

}  // namespace

std::optional<std::string> check_projection(const FftTask& task, std::span<const Complex> output,
                                            jobs::Context& context) {
  const jobs::Buffer<Complex> weights(task.line_length());
  jobs::Secret secret;
  for (Complex& weight : weights.span().first(jobs::to_size(task.output_length()))) {
    weight = secret.weight();
  }
  const jobs::Buffer<Complex> transformed(weights.size());
  std::copy_n(weights.data(), weights.size(), transformed.data());
  FftRecipe recipe(task);
  recipe.transform(transformed.span());
  const std::vector<Projection> expected = project_inputs(recipe, transformed.span(), context);

  LineBlock claimed(task.lines.size(), task.output_length(), task.writes_columns());
  std::copy(output.begin(), output.end(), claimed.points().begin());
  std::optional<std::string> fault;
  claimed.for_each_line([&](std::int64_t index, Line line) {
    const auto [value, tolerance] = expected[jobs::to_size(index)];
    if (std::isinf(tolerance)) context.doubt();
    if (fault || std::isinf(tolerance)) return;
    // Rotating the conjugate takes the rotation off. The weights are real, so they do not mind.
    for (Complex& point : line) point = std::conj(point);
    recipe.rotate(index, line);
    if (std::abs(std::conj(dot(line, weights.span())) - value) <= tolerance) return;
    fault = fmt::format("line {} is not the transform of its input", task.lines.begin + index + 1);
  });
  return fault;
}

}  // namespace skep::kernels
