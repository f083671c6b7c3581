"""The cost of a task and of an item, shown by commands that do nothing."""

import json

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.settings import SLOTS, workers
from bench.targets import SKEP, AlwaysUnder, SpeedAtLeast

PEER = "GNU parallel"


def write_items(trial: Round, count: int) -> None:
    (trial.folder / "items").write_text("".join(f"{item}\n" for item in range(count)))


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
        # It starts a shell for each command, so it gets the quickest one.
        settings = {"PARALLEL_HOME": str(trial.folder), "PARALLEL_SHELL": "/bin/sh"}
        command = ("parallel", f"-j{SLOTS}", "--arg-file", "items", "true", "{}")
        return trial.time(*command, environment=settings).seconds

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
    Case("commands", "10,000 `true` tasks on two workers", measure_rate, SpeedAtLeast(2, PEER)),
    Case("accept", "posting a job of 1,000,000 items", measure_acceptance, AlwaysUnder(5)),
]
