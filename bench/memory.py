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


def _tree(pid: int) -> list[int]:
    return [pid, *(each for child in _children(pid) for each in _tree(child))]


def _pss_kib(pid: int) -> int:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def pss_mib(pid: int) -> float:
    """The proportional set size of a process and all below it. 0 if one ends meanwhile."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return sum(_pss_kib(each) for each in _tree(pid)) / 1024
    return 0


def resident_mib(pid: int) -> float:
    return sum(int(_status(each)["VmRSS"].removesuffix(" kB")) for each in _tree(pid)) / 1024


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def kernel_seconds(pid: int) -> float:
    """The processor time of a device's kernels that are still there."""
    return sum(processor_seconds(child) for child in _children(pid))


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
