"""What a device costs its owner: when idle, and when working under --memory."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.memory import processor_seconds, pss_mib, resident_mib
from bench.targets import AlwaysUnder

# Long enough for idle kernels to end, and for freed memory to go back.
SETTLE_SECONDS = 16
WATCH_SECONDS = 10


def idle_grid(grid: Grid, trial: Round) -> None:
    """A server and a worker that have done a job and then come to rest."""
    np.save(trial.folder / "a.npy", np.ones((1024, 1024)))
    grid.serve(slots=0)
    grid.add_worker("worker")
    trial.time_skep(grid.root, "matmul", "a.npy", "a.npy", "-o", "c.npy")
    time.sleep(0 if trial.small else SETTLE_SECONDS)


def idle_memory(device: str, trial: Round) -> Figures:
    with Grid(trial.program) as grid:
        idle_grid(grid, trial)
        return {device: resident_mib(grid.pids[device])}


def idle_processor(trial: Round) -> Figures:
    seconds = 1 if trial.small else WATCH_SECONDS
    with Grid(trial.program) as grid:
        idle_grid(grid, trial)
        before = {name: processor_seconds(pid) for name, pid in grid.pids.items()}
        time.sleep(seconds)
        after = {name: processor_seconds(pid) for name, pid in grid.pids.items()}
    return {name: 100 * (after[name] - before[name]) / seconds for name in before}


def peak_during(grid: Grid, trial: Round, *command: str) -> float:
    peak = 0.0
    with ThreadPoolExecutor() as pool:
        job = pool.submit(trial.time_skep, grid.root, *command, "-o", "out.npy")
        while not job.done():
            peak = max(peak, pss_mib(grid.pids["small"]))
            time.sleep(0.002)
        job.result()
    shares = json.loads(grid.root.output("jobs", "--json"))[0]["devices"]
    took_part = any(share["name"] == "small" for share in shares)
    require(took_part or trial.small, f"the small worker did no task of {command[0]}")
    return peak


def capped_memory(trial: Round) -> Figures:
    random = np.random.default_rng(trial.number)
    matrix = random.standard_normal((256, 256) if trial.small else (2048, 2048))
    signal = matrix.ravel()
    np.save(trial.folder / "matrix.npy", matrix)
    np.save(trial.folder / "signal.npy", signal)
    jobs = {
        ("matmul", "matrix.npy", "matrix.npy"): matrix @ matrix,
        ("fft", "signal.npy"): np.fft.fft(signal),
    }
    figures = {}
    with Grid(trial.program) as grid:
        grid.serve(slots=0)
        grid.add_worker("small", "--memory", "64M")
        grid.add_worker("large")
        for command, expected in jobs.items():
            figures[command[0]] = peak_during(grid, trial, *command)
            error = np.abs(np.load(trial.folder / "out.npy") - expected).max()
            require(error <= 1e-10 * np.abs(expected).max(), f"{command[0]} is wrong")
    return figures


CASES = [
    Case(
        f"idle/{device}",
        "resident memory, at rest after a job",
        partial(idle_memory, device),
        AlwaysUnder(mib),
        "MiB",
    )
    for device, mib in (("worker", 20), ("server", 30))
] + [
    Case("idle/processor", "share of a core, at rest", idle_processor, AlwaysUnder(0.5), "%"),
    Case(
        "capped",
        "peak PSS with --memory 64M: a 2048 x 2048 matmul, a 2^22-point FFT",
        capped_memory,
        AlwaysUnder(64),
        "MiB",
    ),
]
