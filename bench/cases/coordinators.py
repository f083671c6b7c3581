"""Four workers at a distant site, with and without a coordinator between them and the root."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.case import Case, Figures, Round, require
from bench.network import Network, why_unavailable
from bench.sites import ROOT, SiteGrid
from bench.targets import SpeedAtLeast

PEER = "no coordinators"
WORKERS = [f"worker{number}" for number in range(4)]
LINK = "over 50 ms and 100 Mbit/s"

Job = Callable[[Round, SiteGrid], float]


def data_heavy(trial: Round, grid: SiteGrid) -> float:
    size = (2 if trial.small else 64) << 20
    (trial.folder / "model").write_bytes(np.random.default_rng(trial.number).bytes(size))
    command = ("run", "--range", "1..32", "--send", "model", "--", "cksum", "model")
    run = trial.time_skep(grid.root, *command)
    require(run.stdout == trial.time("cksum", "model").stdout * 32, "the checksums are wrong")
    return run.seconds


def fine_grained(trial: Round, grid: SiteGrid) -> float:
    count = 100 if trial.small else 2000
    run = trial.time_skep(grid.root, "run", "--range", f"1..{count}", "--", "sleep", "0.01")
    return run.seconds


def measure(job: Job, trial: Round) -> Figures:
    obstacle = why_unavailable()
    require(obstacle is None, str(obstacle))

    def on_grid(*root_options: str) -> float:
        with Network(50, 100) as network, SiteGrid(trial.program, network, *root_options) as grid:
            grid.add_server("office", "nas")
            for name in WORKERS:
                grid.add_worker_at("office", name)
            grid.await_clusters({ROOT}, {"nas", *WORKERS})
            return job(trial, grid)

    return trial.in_turn(on_grid, {PEER: partial(on_grid, "--no-coordinators")})


CASES = [
    Case(
        "coordinators/data",
        f"32 tasks that share a 64 MiB input, {LINK}",
        partial(measure, data_heavy),
        SpeedAtLeast(2, PEER),
    ),
    Case(
        "coordinators/fine",
        f"2,000 tasks of 10 ms, {LINK}",
        partial(measure, fine_grained),
        SpeedAtLeast(1, PEER),
    ),
]
