#include "jobs/kernel_main.hpp"
#include "kernels/calibration.hpp"
#include "kernels/factor/factor_kind.hpp"
#include "kernels/fft/fft_kind.hpp"
#include "kernels/matmul/matmul_kind.hpp"

int main() {
  using namespace skep::kernels;
  return skep::jobs::serve_kinds({{"calibration", make_calibration()},
                                  {"factor", make_factor()},
                                  {"fft", make_fft()},
                                  {"matmul", make_matmul()}});
}
