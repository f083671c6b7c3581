#include "kernels/calibration.hpp"

#include <cblas.h>
#include <fftw3.h>
#include <gmpxx.h>

#include <complex>
#include <ctime>

namespace skep::kernels {
namespace {

constexpr double kSecondsEach = 0.015;

/// Processor time, so that other load on the machine does not count against it.
double processor_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// `reference` is how long one step takes at speed 1.
double speed_at(const std::function<void()>& step, double reference) {
  step();  // The first also pays for loading and page faults.
  const double start = processor_seconds();
  double steps = 0;
  for (; processor_seconds() - start < kSecondsEach; ++steps) step();
  return steps * reference / (processor_seconds() - start);
}

double factor_speed() {
  const mpz_class modulus = (mpz_class(1) << 320) - 197;
  mpz_class power;
  return speed_at(
      [&] {
        mpz_powm(power.get_mpz_t(), mpz_class(3).get_mpz_t(), modulus.get_mpz_t(),
                 modulus.get_mpz_t());
      },
      20e-6);
}

double fft_speed() {
  constexpr int kPoints = 4096;
  std::vector<std::complex<double>> in(kPoints, 1);
  std::vector<std::complex<double>> out(kPoints);
  fftw_plan plan =
      fftw_plan_dft_1d(kPoints, reinterpret_cast<fftw_complex*>(in.data()),
                       reinterpret_cast<fftw_complex*>(out.data()), FFTW_FORWARD, FFTW_ESTIMATE);
  const double speed = speed_at([&] { fftw_execute(plan); }, 20e-6);
  fftw_destroy_plan(plan);
  return speed;
}

double matmul_speed() {
  constexpr int kSide = 192;
  const std::vector<double> a(std::size_t{kSide} * kSide, 1);
  std::vector<double> c(a.size());
  const auto multiply = [&] {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a.data(), kSide,
                a.data(), kSide, 0, c.data(), kSide);
  };
  return speed_at(multiply, 2.0 * kSide * kSide * kSide / 40e9);
}

class Calibration final : public jobs::JobKind {
 public:
  wire::Value execute(const wire::Value& /*args*/, jobs::Context& /*context*/) override {
    return wire::Map{{"factor", factor_speed()}, {"fft", fft_speed()}, {"matmul", matmul_speed()}};
  }

  void split(const jobs::Order& /*order*/, const jobs::Capacity& /*capacity*/,
             jobs::Step& /*step*/) override {
    refuse();
  }
  jobs::Task task(const jobs::Order& /*order*/, const jobs::Stage& /*stage*/,
                  std::int64_t /*index*/, jobs::Context& /*context*/) override {
    refuse();
  }
  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> /*results*/,
               std::span<const std::int64_t> /*ended*/, jobs::Step& /*step*/) override {
    refuse();
  }

 private:
  [[noreturn]] static void refuse() { throw wire::BadInput("calibration is not a kind of job"); }
};

}  // namespace

std::unique_ptr<jobs::JobKind> make_calibration() { return std::make_unique<Calibration>(); }

}  // namespace skep::kernels
