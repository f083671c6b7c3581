"""Factoring on two workers, against GNU factor and PARI/GP."""

import random
from collections.abc import Callable
from functools import partial
from math import prod

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.settings import SLOTS, workers
from bench.targets import SpeedAtLeast, TimeAtMost

PARI = "PARI/GP"
GNU = "GNU factor"

# A roomy stack spares gp from collecting garbage while it sieves.
GP = f"gp --quiet --fast -D parisize=256M -D threadsize=64M -D nbthreads={SLOTS}".split()

# Numbers, each as its two primes, the lesser first.
Semiprimes = list[tuple[int, int]]

FERMAT_7 = (59649589127497217, 5704689200685129054721)
FERMAT_8 = (1238926361552897, (2**256 + 1) // 1238926361552897)
BALANCED = (200429218120815554269743635437, 357440504101388365610785389017)


def lopsided(trial: Round) -> Semiprimes:
    """Each round has its own, since the luck of the curves differs widely between numbers."""
    chance = random.Random(trial.number)
    digits = (15, 85) if trial.small else (22, 78)
    starts = [chance.randrange(4 * 10 ** (each - 1), 9 * 10 ** (each - 1)) for each in digits * 12]
    script = "".join(f"print(nextprime({start}))\n" for start in starts)
    primes = list(map(int, trial.time(*GP, stdin=script).stdout.split()))
    return list(zip(primes[::2], primes[1::2], strict=True))


def measure(choose: Callable[[Round], Semiprimes], trial: Round) -> Figures:
    pairs = choose(trial)
    numbers = [str(prod(pair)) for pair in pairs]

    def skep() -> float:
        with Grid(trial.program) as grid:
            run = trial.time_skep(workers(grid), "factor", *numbers)
        expected = "".join(f"{p * q}: {p} {q}\n" for p, q in pairs)
        require(run.stdout == expected, f"Skep answered {run.stdout!r}")
        return run.seconds

    def pari() -> float:
        # For several numbers, it uses both cores.
        apply = "parapply" if len(pairs) > 1 else "apply"
        run = trial.time(
            *GP, stdin=f"foreach({apply}(factor, [{','.join(numbers)}]), f, print(f))\n"
        )
        expected = "".join(f"[{p}, 1; {q}, 1]\n" for p, q in pairs)
        require(run.stdout == expected, f"gp answered {run.stdout!r}")
        return run.seconds

    return trial.in_turn(skep, {PARI: pari})


def measure_range(trial: Round) -> Figures:
    pipe = f'seq 0 {100_000 if trial.small else 10_000_000} | "$@" >"$0"'

    def skep() -> float:
        with Grid(trial.program) as grid:
            shell = ("sh", "-c", pipe, "skep.txt")
            return trial.time_skep(workers(grid), "factor", under=shell).seconds

    figures = trial.in_turn(
        skep, {GNU: lambda: trial.time("sh", "-c", pipe, "gnu.txt", "factor").seconds}
    )
    trial.time("cmp", "skep.txt", "gnu.txt")
    return figures


def one(pair: tuple[int, int]) -> Callable[[Round], Figures]:
    return partial(measure, lambda trial: [FERMAT_7 if trial.small else pair])


CASES = [
    Case("factor/range", "seq 0 10000000", measure_range, TimeAtMost(1, GNU)),
    Case("factor/fermat", "2^256+1", one(FERMAT_8), TimeAtMost(1.15, PARI)),
    Case("factor/semiprime", "a 59-digit semiprime", one(BALANCED), TimeAtMost(1.15, PARI)),
    Case(
        "factor/lopsided",
        "twelve 100-digit numbers, each with a 22-digit factor",
        partial(measure, lopsided),
        SpeedAtLeast(4, PARI),
    ),
]
