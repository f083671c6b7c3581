"""The peers that need a server. Each binds to loopback, and stops when its context is left."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import distributed

from bench.case import require
from bench.grid import START_STOP_SECONDS, spare_address
from bench.settings import SLOTS

Address = tuple[str, int]


@contextmanager
def _server(command: str, folder: Path) -> Iterator[Address]:
    host, port = spare_address().split(":")
    arguments = [word.format(host=host, port=port) for word in command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_STOP_SECONDS
            while not _accepts((host, int(port))):
                alive = process.poll() is None and time.monotonic() < deadline
                require(alive, f"{arguments[0]} did not start")
                time.sleep(0.02)
            yield host, int(port)
        finally:
            process.kill()


def _accepts(address: Address) -> bool:
    with suppress(ConnectionRefusedError), socket.create_connection(address):
        return True
    return False


@contextmanager
def redis(folder: Path) -> Iterator[Address]:
    """It syncs before every reply, and takes no snapshots."""
    (folder / "redis.conf").write_text('appendonly yes\nappendfsync always\nsave ""\n')
    with _server("redis-server redis.conf --bind {host} --port {port}", folder) as address:
        yield address


@contextmanager
def beanstalkd(folder: Path) -> Iterator[Address]:
    """It syncs every write to its log."""
    with _server("beanstalkd -l {host} -p {port} -b . -f0", folder) as address:
        yield address


@contextmanager
def dask(folder: Path) -> Iterator[Any]:
    """A client of a scheduler with a worker process for each slot, which have been used once."""
    with (
        distributed.LocalCluster(
            n_workers=SLOTS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(folder),
            memory_limit=0,
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(exec, "import dask.array, numpy")
        client.gather(client.map(abs, range(-10 * SLOTS, 0)))
        yield client
