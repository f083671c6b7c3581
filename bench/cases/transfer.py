"""The memory that it takes to send a large file to a worker and get another back."""

import hashlib

import numpy as np

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.memory import PeakMemory
from bench.targets import AlwaysUnder

MIB = 1 << 20

# The copy differs from the original, or the server would have it already and it would not travel.
COMMAND = "{ echo copy; cat {}; } > {.}.copy"
COPY_PREFIX = b"copy\n"


def measure(trial: Round) -> Figures:
    random = np.random.default_rng(trial.number)
    expected = hashlib.sha256(COPY_PREFIX)
    with (trial.folder / "large.bin").open("wb") as original:
        for _ in range(64 if trial.small else 2048):
            block = random.bytes(MIB)
            original.write(block)
            expected.update(block)

    with Grid(trial.program) as grid:
        grid.serve(slots=0)
        grid.add_worker("worker", "--allow-commands")
        client = grid.join_client()
        command = ("run", "--each", "large.bin", "-o", "out", "--shell", "--", COMMAND)
        # Sampling could miss the client's last moments, which GNU time does not.
        gnu_time = ("/usr/bin/time", "--format", "%M", "--output", "client.kib")
        with PeakMemory(grid.pids) as peaks:
            trial.time_skep(client, *command, under=gnu_time)

    with (trial.folder / "out/large.copy").open("rb") as copy:
        received = hashlib.file_digest(copy, "sha256")
    require(received.digest() == expected.digest(), "the file came back changed")
    require("worker's kernels" in peaks.mib, "no kernel was seen, so the figures are incomplete")
    return {"client": int((trial.folder / "client.kib").read_text()) / 1024, **peaks.mib}


CASES = [
    Case("transfer", "peak memory while 2 GiB go out and back", measure, AlwaysUnder(100), "MiB")
]
