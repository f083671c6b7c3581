"""Throwaway grids of real `skep` processes on the loopback interface."""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

START_STOP_SECONDS = 60
COMMAND_SECONDS = 120


class GridError(Exception):
    """A device did not start, or did not answer."""


def spare_address() -> str:
    """One on loopback that is still free when a server comes back to it, unlike a port from 0."""
    return "127.{}.{}.{}:7537".format(*random.choices(range(1, 250), k=3))


@dataclass(frozen=True)
class Device:
    """One home. Commands run with it act as that device."""

    program: Path
    home: Path
    # What its commands are run through.
    launcher: tuple[str, ...] = ()

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "SKEP_HOME": str(self.home)}

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.launcher, self.program, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
        )

    def output(self, *arguments: str | Path) -> str:
        """The stdout of a command that must succeed."""
        result = self.run(*arguments)
        if result.returncode != 0:
            raise GridError(f"skep {arguments[0]} exited {result.returncode}: {result.stderr}")
        return result.stdout


class Grid:
    """Devices that each have a home of their own. Leaving the context stops and erases them."""

    def __init__(self, program: Path) -> None:
        self._program = program
        self._folder = tempfile.TemporaryDirectory(prefix="skep-grid-")
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self.root = self.device("server")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The server goes last, so that workers can hand their tasks back to it.
        for process in reversed(self._processes.values()):
            process.terminate()
            try:
                process.wait(START_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self._folder.cleanup()

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._processes.items()}

    def device(self, name: str) -> Device:
        """Until it is paired, a device runs its jobs on a private grid."""
        return Device(self._program, Path(self._folder.name, name))

    def serve(self, slots: int, *options: str, listen: str = "127.0.0.1:0") -> None:
        self.start("server", "serve", "--listen", listen, "--slots", str(slots), *options)
        self.address()

    def page_url(self, name: str = "server") -> str:
        self._await(name, lambda: "page at " in self.log(name).read_text())
        return self.log(name).read_text().partition("page at ")[2].split()[0]

    def add_worker(self, name: str, *options: str) -> None:
        self.start(name, "work", self.invite(), "--slots", "1", *options)
        self._await(name, lambda: self._is_online(name))

    def serve_with_two_workers(self, *worker_options: str) -> None:
        self.serve(slots=0)
        self.add_worker("first", *worker_options)
        self.add_worker("second", *worker_options)

    def join_client(self) -> Device:
        client = self.device("client")
        client.output("join", self.invite(), "--name", "client")
        return client

    def process(self, name: str) -> subprocess.Popen[bytes]:
        return self._processes[name]

    def address(self, name: str = "server") -> str:
        """Where a server listens, once it does."""
        self._await(name, lambda: "serving on " in self.log(name).read_text())
        return self.log(name).read_text().partition("serving on ")[2].split()[0]

    def kill(self, name: str) -> None:
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def invite(self) -> str:
        return self.root.output("invite").strip()

    def _is_online(self, name: str) -> bool:
        devices = json.loads(self.root.output("devices", "--json"))
        return any(device["name"] == name and device["online"] for device in devices)

    def log(self, name: str) -> Path:
        return Path(self._folder.name, f"{name}.log")

    def start(self, name: str, *arguments: str) -> None:
        with self.log(name).open("wb") as log:
            self._processes[name] = subprocess.Popen(
                [*self.device(name).launcher, self._program, *arguments, "--name", name],
                env=self.device(name).environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _await(self, name: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_STOP_SECONDS
        while not ready():
            if self._processes[name].poll() is not None or time.monotonic() > deadline:
                raise GridError(f"{name} did not start: {self.log(name).read_text()}")
            time.sleep(0.02)
