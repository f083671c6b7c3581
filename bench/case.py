"""What a benchmark is made of."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.grid import Device
from bench.targets import SKEP, Target

Figures = dict[str, float]


class CaseError(Exception):
    """A program failed or gave a wrong answer, so its time means nothing."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise CaseError(complaint)


@dataclass(frozen=True)
class Timed:
    seconds: float
    stdout: str


@dataclass(frozen=True)
class Round:
    """One measurement. It has an empty folder and starts its own grid, so no cache is warm."""

    number: int
    program: Path
    folder: Path
    small: bool

    def time(
        self, *command: str | Path, stdin: str = "", environment: Mapping[str, str] | None = None
    ) -> Timed:
        """Runs a command in the folder, from its start to its exit."""
        # Otherwise a program that syncs would pay for what was written before it started.
        os.sync()
        start = time.perf_counter()
        result = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **(environment or {})},
            input=stdin,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        shown = shlex.join(map(str, command))
        require(result.returncode == 0, f"{shown} exited {result.returncode}: {result.stderr}")
        return Timed(seconds, result.stdout)

    def time_skep(self, device: Device, *arguments: str, under: Sequence[str] = ()) -> Timed:
        command = (*device.launcher, str(device.program), *arguments)
        return self.time(*under, *command, environment=device.environment)

    def in_turn(self, skep: Callable[[], float], peers: dict[str, Callable[[], float]]) -> Figures:
        return self.each_of({SKEP: skep, **peers})

    def each_of(self, contenders: dict[str, Callable[[], float]]) -> Figures:
        """Measures each. The order alternates, so that a drifting machine favours none."""
        order = list(contenders) if self.number % 2 == 0 else list(reversed(contenders))
        figures = {name: contenders[name]() for name in order}
        return {name: figures[name] for name in contenders}

    def helper(self, name: str) -> str:
        """The path of one of bench/programs/."""
        return str(self.program.with_name(f"bench_{name}"))


@dataclass(frozen=True)
class Case:
    name: str
    work: str
    measure: Callable[[Round], Figures]
    target: Target
    unit: str = "s"
