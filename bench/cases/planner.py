"""Array jobs where the second slot is behind a slow link: the planner's choice, and forced ones."""

from collections.abc import Callable
from functools import partial

from bench import arrays
from bench.arrays import ArrayJob
from bench.case import Case, Figures, Round, require
from bench.network import Network, why_unavailable
from bench.sites import ROOT, SiteGrid
from bench.targets import NearBest

FORCED = (f"--on {ROOT}", "--tasks 4", "--tasks 16", "--tasks 64", "--on far")


def measure(prepare: Callable[[Round, int], ArrayJob], size: int, trial: Round) -> Figures:
    obstacle = why_unavailable()
    require(obstacle is None, str(obstacle))
    job = prepare(trial, size // 8 if trial.small else size)
    job.time_numpy()

    def on_grid(options: str = "") -> float:
        with Network(2, 100) as network, SiteGrid(trial.program, network, slots=1) as grid:
            grid.add_worker_at("away", "far")
            grid.await_delays()
            seconds = job.time_skep(grid.root, *options.split())
        job.compare_answers()
        return seconds

    return trial.in_turn(on_grid, {options: partial(on_grid, options) for options in FORCED})


CASES = [
    Case(
        f"planner/{prepare.__name__}",
        f"{what}, on a slot of the server's and one behind 100 Mbit/s",
        partial(measure, prepare, size),
        NearBest(1.15),
    )
    for prepare, size, what in (
        (arrays.matmul, 2048, "2048 x 2048"),
        (arrays.fft, 1 << 21, "2^21 complex points"),
    )
]
