#include "kernels/factor/pari_factor.hpp"

#include "jobs/factor/tuning.hpp"

// Last, because its macros have everyday names.
#include <pari/pari.h>

static_assert(PARI_VERSION_CODE >= PARI_VERSION(2, 13, 0), "an older sieve writes files");

namespace skep::kernels::factor {
namespace {

constexpr ulong kPariPrimeLimit = 500'000;
/// `factorint` flags: no first elliptic curves, no rho or SQUFOF, no final elliptic curves.
constexpr long kSieveAlone = 2 | 4 | 8;

void start_pari() {
  static bool started = false;
  if (started) return;
  // No signal handlers, no threads, and GMP keeps its own allocator.
  pari_init_opts(jobs::factor::kPariStack, kPariPrimeLimit,
                 INIT_DFTm | INIT_noIMTm | INIT_noINTGMPm);
  pari_mt_nbthreads = 1;
  DEBUGMEM = 0;  // Or it warns whenever the stack grows.
  paristack_setsize(jobs::factor::kPariStack, jobs::factor::kPariStackCeiling);
  started = true;
}

/// Empties PARI's stack at the end of a scope, and gives back what it grew by.
struct StackReset {
  ~StackReset() {
    set_avma(pari_mainstack->top);
    if (pari_mainstack->size > pari_mainstack->rsize) parivstack_reset();
  }
};

/// A vector of strings on PARI's stack.
GEN factor_strings(const char* number, long flags) {
  GEN matrix = factorint(strtoi(number), flags);
  GEN exponents = ZV_to_zv(gel(matrix, 2));
  GEN strings = vectrunc_init(zv_sum(exponents) + 1);
  for (long row = 1; row < lg(exponents); ++row) {
    GEN text = strtoGENstr(itostr(gcoeff(matrix, row, 1)));
    for (long i = 0; i < exponents[row]; ++i) vectrunc_append(strings, text);
  }
  return strings;
}

/// PARI reports errors by `longjmp`, so nothing from here down may have a destructor.
GEN factor_strings_or_error(const char* number, long flags) {
  GEN volatile outcome = nullptr;
  // clang-format off
  pari_CATCH(CATCH_ALL) {
    outcome = pari_err_last();
  } pari_TRY {
    outcome = factor_strings(number, flags);
  } pari_ENDCATCH
  return outcome;
  // clang-format on
}

}  // namespace

std::vector<std::string> pari_factor(const std::string& number, PariMethod method) {
  start_pari();
  const StackReset reset;
  GEN outcome =
      factor_strings_or_error(number.c_str(), method == PariMethod::sieve ? kSieveAlone : 0);
  if (typ(outcome) == t_ERROR) {
    // Only the name, because PARI would need its stack, which may be full, to make a message.
    throw PariError(std::string("PARI failed with ") + numerr_name(err_get_num(outcome)));
  }
  std::vector<std::string> factors;
  for (long i = 1; i < lg(outcome); ++i) factors.emplace_back(GSTR(gel(outcome, i)));
  return factors;
}

}  // namespace skep::kernels::factor
