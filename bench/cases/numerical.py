"""A large product and a long transform, against what a user of NumPy or Dask would write."""

import time
from functools import partial

import dask.array
import numpy as np

from bench import arrays, peers
from bench.arrays import ArrayJob
from bench.case import Case, Figures, Round
from bench.grid import Grid
from bench.settings import Setting, private, server, workers
from bench.targets import TimeAtMost

NUMPY = "NumPy"
DASK = "dask.array"


def time_skep(job: ArrayJob, setting: Setting) -> float:
    with Grid(job.trial.program) as grid:
        return job.time_skep(setting(grid))


def time_dask_matmul(trial: Round) -> float:
    """Its workers read their own blocks from the files, and it is running before the clock is."""

    def operand(name: str) -> dask.array.Array:
        path = trial.folder / name
        side = len(np.load(path, mmap_mode="r"))
        half = side // 2

        def block(row: int, column: int) -> dask.array.Array:
            part = np.s_[row : row + half, column : column + half]
            read = dask.delayed(lambda: np.array(np.load(path, mmap_mode="r")[part]))
            return dask.array.from_delayed(read(), (half, half), float)

        return dask.array.block([[block(row, column) for column in (0, half)] for row in (0, half)])

    with peers.dask(trial.folder):
        start = time.perf_counter()
        np.save(trial.folder / "peer.npy", (operand("a.npy") @ operand("b.npy")).compute())
        return time.perf_counter() - start


def measure_matmul(setting: Setting, peer: str, trial: Round) -> Figures:
    job = arrays.matmul(trial, 512 if trial.small else 4096)

    def rival() -> float:
        return job.time_numpy() if peer == NUMPY else time_dask_matmul(trial)

    figures = trial.in_turn(partial(time_skep, job, setting), {peer: rival})
    job.compare_answers()
    return figures


def measure_fft(trial: Round) -> Figures:
    job = arrays.fft(trial, 1 << (18 if trial.small else 24))
    figures = trial.in_turn(partial(time_skep, job, private), {NUMPY: job.time_numpy})
    job.compare_answers()
    return figures


CASES = [
    *(
        Case(
            f"matmul/{setting.__name__}",
            "4096 x 4096, file to file",
            partial(measure_matmul, setting, target.peer),
            target,
        )
        for setting, target in (
            (private, TimeAtMost(1.15, NUMPY)),
            (server, TimeAtMost(1, DASK)),
            (workers, TimeAtMost(1, DASK)),
        )
    ),
    Case("fft", "2^24 complex points, file to file, private", measure_fft, TimeAtMost(1, NUMPY)),
]
