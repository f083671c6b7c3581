"""What one unit of work costs at some size, and at ten times that."""

import time
from collections.abc import Callable
from functools import partial

from bench.case import Case, Figures, Round, require
from bench.cases.tasks import time_empty_tasks
from bench.cases.tuples import time_tuples
from bench.grid import Grid
from bench.memory import resident_mib
from bench.targets import GrowthAtMost

# What counts as no growth, given the spread between rounds.
FLAT = 1.25

Cost = Callable[[Round, int], float]


def matching(trial: Round, tuples: int, waiters: int = 0) -> float:
    return 1e6 * float(trial.time(trial.helper("matching"), str(tuples), str(waiters)).stdout)


def waking(trial: Round, waiters: int) -> float:
    return matching(trial, 0, waiters)


def task(trial: Round, count: int) -> float:
    return 1e6 * time_empty_tasks(trial, count) / count


def task_among(trial: Round, workers: int) -> float:
    count = 1000 if trial.small else 1_000_000
    return 1e6 * time_empty_tasks(trial, count, workers) / count


def restart(trial: Round, tuples: int) -> tuple[float, float]:
    """For each tuple: the microseconds that a killed server takes to start, and its bytes."""
    with Grid(trial.program) as grid:
        grid.serve(slots=0)
        empty = resident_mib(grid.pids["server"])
        time_tuples(trial, grid.root, "out", tuples, depth=4096)
        grid.kill("server")
        start = time.perf_counter()
        grid.serve(slots=0)
        seconds = time.perf_counter() - start
        held = resident_mib(grid.pids["server"]) - empty
        count = int(grid.root.output("tuple", "count", "--space", "bench", "n", "_"))
    require(count == tuples, f"{count} of {tuples} tuples are left")
    return 1e6 * seconds / tuples, (1 << 20) * held / tuples


def measure(cost: Cost, largest: int, things: str, trial: Round) -> Figures:
    largest //= 10 if trial.small else 1
    sizes = (largest // 10, largest)
    return trial.each_of({f"{size:,} {things}": partial(cost, trial, size) for size in sizes})


def case(
    name: str, work: str, cost: Cost, largest: int, things: str, most: float, unit: str = "us"
) -> Case:
    return Case(
        f"growth/{name}", work, partial(measure, cost, largest, things), GrowthAtMost(most), unit
    )


CASES = [
    case("tuples", "taking and putting one tuple, at random", matching, 1_000_000, "tuples", 2),
    case("waiters", "serving one waiter, at random", waking, 1000, "waiters", 2),
    case("tasks", "one empty task of a job", task, 1_000_000, "tasks", FLAT),
    case("workers", "one empty task of 1,000,000", task_among, 100, "workers", FLAT),
    case(
        "restart",
        "restarting, for each tuple",
        lambda *size: restart(*size)[0],
        1_000_000,
        "tuples",
        FLAT,
    ),
    case(
        "memory",
        "memory, for each tuple",
        lambda *size: restart(*size)[1],
        1_000_000,
        "tuples",
        FLAT,
        "B",
    ),
]
