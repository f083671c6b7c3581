// A kind of job that draws the Mandelbrot set, with a task for each band of rows.
//
//   skep work --kernel ./mandelbrot
//   skep submit mandelbrot width=1920 height=1080 -o set.ppm

#include <complex>
#include <skep/kind.hpp>

struct Mandelbrot {
  int width = 900;
  int height = 600;
  int depth = 500;
  double x = -0.6;
  double y = 0;
  double span = 3.4;
  SKEP_FIELDS(width, height, depth, x, y, span)

  [[nodiscard]] std::int64_t split(const skep::Capacity& capacity) const {
    if (width < 1 || height < 1) throw skep::BadInput("the picture needs a width and a height");
    return std::min<std::int64_t>(height, std::max(16 * capacity.slots, capacity.least_tasks));
  }

  [[nodiscard]] skep::Bytes execute(const skep::Task& task) const {
    skep::Bytes pixels;
    const auto first_row = [&](std::int64_t band) {
      return static_cast<int>(height * band / task.count());
    };
    for (int row = first_row(task.index()); row < first_row(task.index() + 1); ++row) {
      for (int column = 0; column < width; ++column) {
        const std::complex c(x + (column - width / 2.0) * span / width,
                             y - (row - height / 2.0) * span / width);
        int steps = 0;
        for (std::complex<double> z; norm(z) <= 4 && steps < depth; ++steps) z = z * z + c;
        for (const int gain : {12, 7, 2})
          pixels.data += static_cast<char>(steps == depth ? 0 : std::min(steps * gain, 255));
      }
    }
    return pixels;
  }

  [[nodiscard]] skep::Bytes compose(const std::vector<skep::Bytes>& bands) const {
    skep::Bytes picture{"P6 " + std::to_string(width) + " " + std::to_string(height) + " 255\n"};
    for (const skep::Bytes& band : bands) picture.data += band.data;
    return picture;
  }
};

int main() { return skep::serve({skep::kind<Mandelbrot>("mandelbrot")}); }
