"""A large product, from file to file, against the script that a NumPy user would write."""

import sys
from functools import partial

import numpy as np

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.settings import SETTINGS, SLOTS, Setting
from bench.targets import TimeAtMost

PEER = "NumPy"
SCRIPT = "import numpy as np; np.save('numpy.npy', np.load('a.npy') @ np.load('b.npy'))"


def measure(setting: Setting, trial: Round) -> Figures:
    size = 512 if trial.small else 4096
    random = np.random.default_rng(trial.number)
    for name in ("a.npy", "b.npy"):
        np.save(trial.folder / name, random.standard_normal((size, size)))

    def skep() -> float:
        with Grid(trial.program) as grid:
            command = ("matmul", "a.npy", "b.npy", "-o", "skep.npy")
            return trial.time_skep(setting(grid), *command).seconds

    def numpy() -> float:
        threads = {"OPENBLAS_NUM_THREADS": str(SLOTS)}
        return trial.time(sys.executable, "-c", SCRIPT, environment=threads).seconds

    figures = trial.in_turn(skep, {PEER: numpy})
    ours, theirs = (np.load(trial.folder / name) for name in ("skep.npy", "numpy.npy"))
    require(ours.shape == theirs.shape, f"the product has shape {ours.shape}")
    require(np.abs(ours - theirs).max() <= 1e-10 * np.abs(theirs).max(), "the products differ")
    return figures


CASES = [
    Case(
        f"matmul/{name}",
        "4096 x 4096, file to file",
        partial(measure, setting),
        TimeAtMost(1.6, PEER),
    )
    for name, setting in SETTINGS.items()
]
