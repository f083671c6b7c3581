#include "kernels/fft/line_fft.hpp"

#include <fftw3.h>

#include <stdexcept>

namespace skep::kernels {

void LineFft::operator()(Line line) {
  auto* points = reinterpret_cast<fftw_complex*>(line.data());
  if (!plan_) {
    // An estimated plan leaves the data alone and takes a millisecond or so. Measuring one would
    // take longer than most jobs.
    plan_.reset(
        fftw_plan_dft_1d(static_cast<int>(line.size()), points, points, sign_, FFTW_ESTIMATE));
    if (!plan_) throw std::runtime_error("FFTW has no plan for this length");
  }
  fftw_execute_dft(plan_.get(), points, points);
}

void LineFft::Destroy::operator()(fftw_plan_s* plan) const { fftw_destroy_plan(plan); }

}  // namespace skep::kernels
