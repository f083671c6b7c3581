"""What a barrier costs, against the least that any durable step can."""

import json

from bench.case import Case, Figures, Round, require
from bench.cases.tuples import time_tuples
from bench.grid import Grid
from bench.targets import TimeAtMost

WRITE = "a synced tuple write"


def measure(trial: Round) -> Figures:
    count = 100 if trial.small else 1000
    with Grid(trial.program) as grid:
        grid.serve_with_two_workers("--kernel", trial.helper("empty_supersteps"))

        def superstep() -> float:
            timed = trial.time_skep(grid.root, "submit", "empty", f"supersteps={count}")
            require(json.loads(timed.stdout) == [count] * 8, "a process fell behind")
            return 1000 * timed.seconds / count

        def write() -> float:
            return 1000 * time_tuples(trial, grid.root, "out", 5 * count) / (5 * count)

        return trial.in_turn(superstep, {WRITE: write})


CASES = [
    Case(
        "superstep",
        "an empty superstep of 8 processes on two workers",
        measure,
        TimeAtMost(20, WRITE),
        "ms",
    )
]
