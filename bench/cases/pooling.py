"""Many slow workers of three speeds, against the sum of what each could do alone."""

import json
import random
from functools import partial

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.memory import kernel_seconds
from bench.targets import ShareAtLeast

CORES = 1.5
SPEEDS = (2, 3, 1)
NUMBERS = 12_000
POOLED = "pooled speed"


def shares_of(workers: int) -> list[float]:
    speeds = [SPEEDS[worker % len(SPEEDS)] for worker in range(workers)]
    return [CORES * speed / sum(speeds) for speed in speeds]


def predicted(trial: Round, shares: list[float], work: float) -> float:
    scenario = trial.folder / "pool.toml"
    scenario.write_text(
        f"workers = {len(shares)}\nspeeds = {shares}\nsizes = {work}\nrtt = 0.001\n"
        "interarrival = 1000\nduration = 1\nwarmup = 0\nregular = true\n"
    )
    run = trial.time(trial.program, "sim", "--scenario", scenario, "--policy", "bee", "--json")
    return float(json.loads(run.stdout)["turnaround"])


def measure(workers: int, trial: Round) -> Figures:
    draw = random.Random(trial.number)
    count = 300 if trial.small else NUMBERS
    numbers = "".join(f"{draw.randrange(10**29, 10**30)}\n" for _ in range(count))
    shares = shares_of(workers)
    answers = set()

    def on(cpu_shares: list[float]) -> float:
        with Grid(trial.program) as grid:
            grid.serve(slots=0)
            for number, share in enumerate(cpu_shares):
                grid.add_worker(f"worker{number}", "--cpu", f"{100 * share:.3f}")
            environment = grid.root.environment
            run = trial.time(trial.program, "factor", stdin=numbers, environment=environment)
            used = sum(kernel_seconds(pid) for name, pid in grid.pids.items() if name != "server")
        cores = used / run.seconds
        held = cores <= 1.02 * sum(cpu_shares) or trial.small
        require(held, f"--cpu let the workers use {cores:.2f} cores")
        answers.add(run.stdout)
        return run.seconds

    # The pool's speed is that of one free worker, times the cores that the pool may use.
    figures = trial.in_turn(partial(on, shares), {POOLED: lambda: on([1.0]) / CORES})
    require(len(answers) == 1 and answers.pop().count("\n") == count, "the answers differ")
    return {**figures, "simulated": predicted(trial, shares, figures[POOLED] * CORES)}


CASES = [
    Case(
        f"pooling/{workers}",
        f"{NUMBERS:,} numbers of 30 digits on {workers} workers, held to {CORES} cores in all",
        partial(measure, workers),
        ShareAtLeast(0.85, POOLED, "simulated"),
    )
    for workers in (4, 8, 16)
]
