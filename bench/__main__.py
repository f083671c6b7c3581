"""Runs the chosen cases and reports. Exits 1 if one fails or misses its target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench.case import Case, CaseError, Round
from bench.cases import CASES
from bench.grid import GridError
from bench.settings import SLOTS
from bench.targets import Series


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--skep", type=Path, required=True)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for name in arguments.cases:
        if not any(is_named(case, name) for case in CASES):
            parser.error(f"there is no case '{name}'; see --list")
    return arguments


def is_named(case: Case, name: str) -> bool:
    return name in (case.name, case.name.partition("/")[0])


def measure(case: Case, builds: list[Path], rounds: int, small: bool) -> list[Series]:
    """Each build's figures. The builds take turns, so that a drifting machine favours none."""
    measured: list[Series] = [{} for _ in builds]
    for number in range(rounds):
        turns = list(zip(builds, measured, strict=True))
        # Within a case the order changes with every round, so this one changes with every other.
        for program, series in turns if number // 2 % 2 == 0 else reversed(turns):
            with tempfile.TemporaryDirectory(prefix="skep-bench-") as folder:
                figures = case.measure(Round(number, program, Path(folder), small))
            for name, figure in figures.items():
                series.setdefault(name, []).append(figure)
    return measured


def compare(ours: list[float], theirs: list[float]) -> str:
    """The ratio of two builds, round by round. A peer's would be 1 but for the noise."""
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    return f"  {median(ratios):.3f} of the other build's ({min(ratios):.2f} to {max(ratios):.2f})"


def run(case: Case, builds: list[Path], rounds: int, small: bool) -> bool:
    """Prints the case's figures, and says whether all is well."""
    print(f"\n{case.name}: {'a small trial' if small else case.work}", flush=True)
    try:
        series, *others = measure(case, builds, rounds, small)
    except (CaseError, GridError) as error:
        print(f"  FAILED: {error}")
        return False
    for name, figures in series.items():
        spread = f"{min(figures):.2f} to {max(figures):.2f}"
        ratio = "".join(compare(figures, other[name]) for other in others)
        print(f"  {name:<18}{median(figures):8.2f} {case.unit}  ({spread}){ratio}")
    verdict = case.target.judge(series, case.unit)
    outcome = "not judged at this size" if small else "met" if verdict.met else "MISSED"
    print(f"  {verdict.reached}; the target is {verdict.wanted}: {outcome}")
    return small or verdict.met


def main() -> int:
    arguments = parse_arguments()
    names = arguments.cases
    chosen = [case for case in CASES if not names or any(is_named(case, name) for name in names)]
    if arguments.list:
        for case in chosen:
            print(f"{case.name:<20}{case.work}")
        return 0

    # Children inherit this, so on a larger machine neither side gains from the other cores.
    cores = sorted(os.sched_getaffinity(0))[:SLOTS]
    os.sched_setaffinity(0, cores)
    print(f"Median (least to most) of {arguments.rounds} round(s), on {len(cores)} core(s).")
    load = os.getloadavg()[0]
    print(f"The load is {load:.1f}. Skep's kernels give way to other work, so it should be near 0.")

    builds = [program.resolve() for program in (arguments.skep, arguments.against) if program]
    bad = [case.name for case in chosen if not run(case, builds, arguments.rounds, arguments.small)]
    if bad:
        print(f"\nFailed or missed: {', '.join(bad)}")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
