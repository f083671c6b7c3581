#pragma once

#include <memory>

#include "kernels/fft/roots.hpp"

struct fftw_plan_s;

namespace skep::kernels {

/// FFTW's transform of lines of one length: in place, and not normalised.
class LineFft {
 public:
  /// `sign` is that of the exponent, so -1 is forward.
  explicit LineFft(int sign) : sign_(sign) {}

  /// The first call plans for its line's length. Every line must lie in a `jobs::Buffer`.
  void operator()(Line line);

 private:
  struct Destroy {
    void operator()(fftw_plan_s* plan) const;
  };

  int sign_;
  std::unique_ptr<fftw_plan_s, Destroy> plan_;
};

}  // namespace skep::kernels
