"""Array jobs from file to file: their inputs, their commands, and NumPy's way to do them."""

import sys
from dataclasses import dataclass

import numpy as np

from bench.case import Round, require
from bench.grid import Device
from bench.settings import SLOTS


@dataclass(frozen=True)
class ArrayJob:
    trial: Round
    arguments: tuple[str, ...]
    expression: str

    def time_skep(self, device: Device, *options: str) -> float:
        (self.trial.folder / "skep.npy").unlink(missing_ok=True)
        return self.trial.time_skep(device, *self.arguments, "-o", "skep.npy", *options).seconds

    def time_numpy(self) -> float:
        script = f"import numpy as np; np.save('peer.npy', {self.expression})"
        threads = {"OPENBLAS_NUM_THREADS": str(SLOTS)}
        return self.trial.time(sys.executable, "-c", script, environment=threads).seconds

    def compare_answers(self) -> None:
        ours, theirs = (np.load(self.trial.folder / name) for name in ("skep.npy", "peer.npy"))
        require(ours.shape == theirs.shape, f"the answer has shape {ours.shape}")
        require(np.abs(ours - theirs).max() <= 1e-10 * np.abs(theirs).max(), "the answers differ")


def matmul(trial: Round, side: int) -> ArrayJob:
    random = np.random.default_rng(trial.number)
    for name in ("a.npy", "b.npy"):
        np.save(trial.folder / name, random.standard_normal((side, side)))
    return ArrayJob(trial, ("matmul", "a.npy", "b.npy"), "np.load('a.npy') @ np.load('b.npy')")


def fft(trial: Round, points: int) -> ArrayJob:
    signal = np.random.default_rng(trial.number).standard_normal(2 * points).view(np.complex128)
    np.save(trial.folder / "signal.npy", signal)
    return ArrayJob(trial, ("fft", "signal.npy"), "np.fft.fft(np.load('signal.npy'))")
