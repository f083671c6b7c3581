"""A semiprime with no small factor, against PARI/GP."""

from functools import partial

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.settings import SETTINGS, SLOTS, Setting
from bench.targets import TimeAtMost

PEER = "PARI/GP"
PRIMES = (200429218120815554269743635437, 357440504101388365610785389017)
SMALL_PRIMES = (59649589127497217, 5704689200685129054721)

# A roomy stack spares gp from collecting garbage while it sieves.
GP = ("gp", "--quiet", "--fast", "--default", "parisize=256M", "--default", f"nbthreads={SLOTS}")


def measure(setting: Setting, trial: Round) -> Figures:
    p, q = SMALL_PRIMES if trial.small else PRIMES

    def skep() -> float:
        with Grid(trial.program) as grid:
            run = trial.time_skep(setting(grid), "factor", str(p * q))
        require(run.stdout == f"{p * q}: {p} {q}\n", f"Skep answered {run.stdout!r}")
        return run.seconds

    def pari() -> float:
        run = trial.time(*GP, stdin=f"print(factor({p * q}))\n")
        require(run.stdout == f"[{p}, 1; {q}, 1]\n", f"gp answered {run.stdout!r}")
        return run.seconds

    return trial.in_turn(skep, {PEER: pari})


CASES = [
    Case(f"factor/{name}", "a 59-digit semiprime", partial(measure, setting), TimeAtMost(1.5, PEER))
    for name, setting in SETTINGS.items()
]
