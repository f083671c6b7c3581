#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>

namespace skep::kernels::factor {

/// GMP-ECM's parametrisation 2. It is the same on 32 and 64 bits, which its default is not. Its
/// curves are as likely to succeed as Suyama's, and about a tenth quicker.
inline constexpr int kCurveFamily = 2;

struct Curve {
  int family = kCurveFamily;
  std::int64_t sigma = 0;
  std::int64_t b1 = 0;
};

/// Runs both stages of one elliptic curve on an odd composite. The factor that it may find is
/// neither 1 nor `composite`, but need not be prime.
std::optional<mpz_class> try_curve(const mpz_class& composite, Curve curve);

}  // namespace skep::kernels::factor
