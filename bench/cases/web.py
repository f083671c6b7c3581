"""The page and the API: a large upload, many jobs, and connections that stall."""

import hashlib
import http.client
import json
import socket
import ssl
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.memory import PeakMemory
from bench.targets import AlwaysUnder, TimeAtMost

MIB = 1 << 20
FEW_JOBS = "100 jobs"
UNDISTURBED = "no such connections"


class Api:
    def __init__(self, grid: Grid) -> None:
        token = grid.root.output("invite", "--token", "bench", "--commands").strip()
        tls = ssl.create_default_context(cafile=grid.root.home / "web.crt")
        self._link = http.client.HTTPSConnection(
            "127.0.0.1", urlsplit(grid.page_url()).port, context=tls
        )
        self._fields = {"Authorization": f"Bearer {token}"}

    def send(self, method: str, path: str, body: bytes | Iterable[bytes] | None = None) -> Any:
        self._link.request(method, f"/api/v1/{path}", body, self._fields)
        reply = self._link.getresponse()
        text = reply.read()
        require(reply.status < 300, f"{method} {path}: {text!r}")
        return json.loads(text)

    def post(self, **job: object) -> None:
        self.send("POST", "jobs", json.dumps(job).encode())


def measure_upload(trial: Round) -> Figures:
    blocks = 64 if trial.small else 1024
    digest = hashlib.sha256()

    def data() -> Iterator[bytes]:
        random = np.random.default_rng(trial.number)
        for _ in range(blocks):
            digest.update(block := random.bytes(MIB))
            yield block

    with Grid(trial.program) as grid:
        grid.serve(1, "--allow-commands")
        api = Api(grid)
        with PeakMemory(grid.pids) as peaks:
            api.send("PUT", "uploads/large", json.dumps({"size": blocks * MIB}).encode())
            blob = api.send("PATCH", "uploads/large", data())["blob"]
            api.post(kind="run", id="sum", each=[blob["input"]], command=["sha256sum", "{}"])
            printed = grid.root.output("result", "sum", "-o", trial.folder)
    require(printed.startswith(digest.hexdigest()), "the upload arrived changed")
    return {"server": peaks.mib["server"]}


def time_page(trial: Round, jobs: int) -> float:
    with Grid(trial.program) as grid:
        grid.serve(slots=2)
        api = Api(grid)
        for number in range(jobs):
            api.post(kind="factor", id=f"job-{number:05}", numbers=[number + 2])
            if number % 50 == 49:
                state = api.send("GET", f"jobs/job-{number:05}?wait=100")["state"]
                require(state == "done", f"a job is {state}")
        invitation = grid.root.output("invite", "--phone").strip()
        return float(
            trial.time("node", Path(__file__).parents[1] / "page_time.js", invitation).stdout
        )


def measure_page(trial: Round) -> Figures:
    many = 500 if trial.small else 10_000
    return trial.in_turn(lambda: time_page(trial, many), {FEW_JOBS: lambda: time_page(trial, 100)})


@contextmanager
def stalling(port: int, count: int) -> Iterator[None]:
    """Every second, that many new connections send half a request or announce a huge one."""
    done = threading.Event()
    heads = [
        b"GET / HTTP/1.1\r\nHo",
        b"POST /api/v1/pair HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n",
    ]

    def stall() -> None:
        while not done.is_set():
            with ExitStack() as links:
                for number in range(count):
                    link = links.enter_context(socket.create_connection(("127.0.0.1", port)))
                    link.send(heads[number % 2])
                done.wait(1)

    thread = threading.Thread(target=stall)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def time_commands(trial: Round, connections: int) -> float:
    with Grid(trial.program) as grid:
        grid.serve(2, "--allow-commands")
        with stalling(urlsplit(grid.page_url()).port or 0, connections):
            items = "1..200" if trial.small else "1..2000"
            return trial.time_skep(grid.root, "run", "--range", items, "--", "true").seconds


def measure_stalls(trial: Round) -> Figures:
    return trial.in_turn(
        lambda: time_commands(trial, 100), {UNDISTURBED: lambda: time_commands(trial, 0)}
    )


CASES = [
    Case(
        "web-upload",
        "the server's peak memory while 1 GiB is uploaded and used",
        measure_upload,
        AlwaysUnder(100),
        "MiB",
    ),
    Case(
        "web-jobs",
        "opening, paging and searching 10,000 jobs",
        measure_page,
        TimeAtMost(1.5, FEW_JOBS),
    ),
    Case(
        "web-stalls",
        "2,000 commands beside 100 bad connections a second",
        measure_stalls,
        TimeAtMost(1.1, UNDISTURBED),
    ),
]
