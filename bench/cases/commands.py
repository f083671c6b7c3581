"""The cost of a task and of an item, shown by commands that do nothing."""

import json
from collections.abc import Callable
from statistics import median

from bench.case import Case, Figures, Round, Timed, require
from bench.grid import Grid
from bench.settings import SLOTS, workers
from bench.targets import SKEP, AlwaysUnder, SpeedAtLeast, TimeAtMost

PEER = "GNU parallel"


def write_items(trial: Round, count: int) -> None:
    (trial.folder / "items").write_text("".join(f"{item}\n" for item in range(count)))


def run_parallel(trial: Round, *arguments: str) -> Timed:
    # It starts a shell for each command, so it gets the quickest one.
    settings = {"PARALLEL_HOME": str(trial.folder), "PARALLEL_SHELL": "/bin/sh"}
    return trial.time("parallel", f"-j{SLOTS}", *arguments, environment=settings)


def measure_rate(trial: Round) -> Figures:
    count = 200 if trial.small else 10_000
    write_items(trial, count)

    def skep() -> float:
        with Grid(trial.program) as grid:
            device = workers(grid)
            run = trial.time_skep(device, "run", "--lines", "items", "--", "true", "{}")
            [job] = json.loads(device.output("jobs", "--json"))
        require(job["tasks"]["done"] == count, f"Skep ran {job['tasks']}, not {count} tasks")
        return run.seconds

    def parallel() -> float:
        return run_parallel(trial, "--arg-file", "items", "true", "{}").seconds

    return trial.in_turn(skep, {PEER: parallel})


def measure_latency(trial: Round) -> Figures:
    def typical(run: Callable[[], Timed]) -> float:
        runs = [run() for _ in range(3 if trial.small else 21)]
        require(all(each.stdout == "hello\n" for each in runs), "the command's output is wrong")
        return 1000 * median(each.seconds for each in runs)

    def skep() -> float:
        with Grid(trial.program) as grid:
            device = workers(grid)
            return typical(lambda: trial.time_skep(device, "run", "--", "echo", "hello"))

    def parallel() -> float:
        return typical(lambda: run_parallel(trial, "echo", ":::", "hello"))

    return trial.in_turn(skep, {PEER: parallel})


def measure_acceptance(trial: Round) -> Figures:
    write_items(trial, 10_000 if trial.small else 1_000_000)
    with Grid(trial.program) as grid:
        device = workers(grid)
        run = trial.time_skep(device, "run", "--lines", "items", "--detach", "--", "true", "{}")
        job = json.loads(device.output("status", run.stdout.strip(), "--json"))
    require(job["state"] in ("queued", "running", "done"), f"the job is {job['state']}")
    return {SKEP: run.seconds}


CASES = [
    Case("commands", "10,000 `true` tasks on two workers", measure_rate, SpeedAtLeast(3, PEER)),
    Case("latency", "one `echo`, start to answer", measure_latency, TimeAtMost(0.2, PEER), "ms"),
    Case("accept", "posting a job of 1,000,000 items", measure_acceptance, AlwaysUnder(5)),
]
