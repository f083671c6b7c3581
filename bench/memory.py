"""The peak resident memory of running devices and their kernels."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

SAMPLE_SECONDS = 0.02


def _children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def _status(pid: int) -> dict[str, str]:
    fields = (line.partition(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {key: value.strip() for key, _, value in fields}


class PeakMemory:
    """Linux keeps each process's peak. It is sampled only because kernels may exit at any time."""

    def __init__(self, devices: dict[str, int]) -> None:
        self.mib: dict[str, float] = {}
        self._devices = devices
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        for name, pid in self._devices.items():
            # A process or a thread may end between being listed and being read.
            with suppress(FileNotFoundError, ProcessLookupError):
                self._record(name, pid)
                for child in _children(pid):
                    self._record(f"{name}'s kernels", child)

    def _record(self, name: str, pid: int) -> None:
        status = _status(pid)
        # A user's command is not Skep's, and a process that awaits reaping has no figure.
        if status["Name"].startswith("skep") and (peak := status.get("VmHWM")):
            self.mib[name] = max(self.mib.get(name, 0), int(peak.removesuffix(" kB")) / 1024)
