"""The cost of a task that runs inside its worker, shown by tasks that do nothing."""

import time

from bench import peers
from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.targets import SpeedAtLeast

PEER = "Dask"


def time_empty_tasks(trial: Round, count: int, workers: int = 2) -> float:
    with Grid(trial.program) as grid:
        grid.serve(slots=0)
        for number in range(workers):
            grid.add_worker(f"worker{number}", "--kernel", trial.helper("empty_tasks"))
        run = trial.time_skep(grid.root, "submit", "empty", f"tasks={count}")
    require(int(run.stdout) == sum(range(count)), f"Skep answered {run.stdout!r}")
    return run.seconds


def measure(trial: Round) -> Figures:
    count = 200 if trial.small else 10_000

    def dask() -> float:
        with peers.dask(trial.folder) as client:
            start = time.perf_counter()
            results = client.gather(client.map(abs, range(count)))
            seconds = time.perf_counter() - start
        require(results == list(range(count)), "Dask's results are wrong")
        return seconds

    return trial.in_turn(lambda: time_empty_tasks(trial, count), {PEER: dask})


CASES = [Case("tasks", "10,000 empty tasks on two workers", measure, SpeedAtLeast(20, PEER))]
