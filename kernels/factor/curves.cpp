#include "kernels/factor/curves.hpp"

#include <ecm.h>

#include <stdexcept>

#include "jobs/factor/tuning.hpp"

namespace skep::kernels::factor {
namespace {

static_assert(kCurveFamily == ECM_PARAM_BATCH_2);

/// Good for one curve, since GMP-ECM leaves that curve's progress in them.
class EcmParameters {
 public:
  EcmParameters() { ecm_init(parameters_); }
  EcmParameters(const EcmParameters&) = delete;
  EcmParameters& operator=(const EcmParameters&) = delete;
  ~EcmParameters() { ecm_clear(parameters_); }

  ecm_params_ptr get() { return parameters_; }

 private:
  ecm_params parameters_;
};

/// The product of the primes that the curve finds, which may be none of them or all.
mpz_class curve_divisor(mpz_class composite, const Curve& curve) {
  EcmParameters owner;
  ecm_params_ptr parameters = owner.get();
  parameters->param = curve.family;
  mpz_set_d(parameters->sigma, static_cast<double>(curve.sigma));
  parameters->maxmem = jobs::factor::kCurveMemory;

  mpz_class divisor;
  const int outcome = ecm_factor(divisor.get_mpz_t(), composite.get_mpz_t(),
                                 static_cast<double>(curve.b1), parameters);
  if (ECM_ERROR_P(outcome)) throw std::runtime_error("GMP-ECM could not run a curve");
  return ECM_FACTOR_FOUND_P(outcome) ? divisor : 1;
}

}  // namespace

std::optional<mpz_class> try_curve(const mpz_class& composite, Curve curve) {
  constexpr std::int64_t kLeastB1 = 8;
  // A curve that finds every prime at once may find only some of them with a lower bound.
  for (; curve.b1 >= kLeastB1; curve.b1 /= 2) {
    mpz_class divisor = curve_divisor(composite, curve);
    if (divisor == 1) break;
    if (divisor != composite) return divisor;
  }
  return std::nullopt;
}

}  // namespace skep::kernels::factor
