"""Synced writes and takes, against queue servers that also sync before they reply."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench import peers
from bench.case import Case, Figures, Round, require
from bench.grid import Device, Grid
from bench.targets import SpeedAtLeast

PEER = "Redis"


def time_tuples(
    trial: Round, device: Device, verb: str, each: int, clients: int = 1, depth: int = 1
) -> float:
    """The seconds that it takes each client to write `each` tuples, or to take as many."""
    command = (trial.helper("tuples"), verb, str(clients), str(each), str(depth))
    seconds, total = trial.time(*command, environment=device.environment).stdout.split()
    require(int(total) == clients * sum(range(each)), "tuples were lost or doubled")
    return float(seconds)


def time_redis(trial: Round, each: int, clients: int, depth: int) -> float:
    """With its own benchmark client. LMOVE is its way to take an item without risking it."""
    count = clients * each
    with peers.redis(trial.folder) as (host, port):
        at = ("-h", host, "-p", str(port))
        load = ("redis-benchmark", *at, "--csv", "-c", str(clients), "-P", str(depth))
        seconds = 0.0
        for command, filled in (
            ("LPUSH new 12345", "new"),
            ("LMOVE new taken RIGHT LEFT", "taken"),
        ):
            report = trial.time(*load, "-n", str(count), *command.split()).stdout
            seconds += count / float(report.splitlines()[-1].split(",")[1].strip('"'))
            length = int(trial.time("redis-cli", *at, "LLEN", filled).stdout)
            require(length >= count, f"Redis has {length} items, not {count}")
    return seconds


def time_beanstalkd(trial: Round, each: int, clients: int, depth: int) -> float:
    def converse(address: peers.Address, puts: bool) -> None:
        with socket.create_connection(address) as link, link.makefile("rb") as replies:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

            def ask(requests: bytes, success: bytes, lines: int = 1) -> list[bytes]:
                link.sendall(requests)
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                heads = [replies.readline() for _ in range(depth * lines)][::lines]
                require(all(head.startswith(success) for head in heads), f"beanstalkd: {heads}")
                return heads

            for _ in range(each // depth):
                if puts:
                    ask(b"put 0 0 60 5\r\n12345\r\n" * depth, b"INSERTED")
                else:
                    heads = ask(b"reserve\r\n" * depth, b"RESERVED", lines=2)
                    ask(b"".join(b"delete %s\r\n" % head.split()[1] for head in heads), b"DELETED")

    with peers.beanstalkd(trial.folder) as address, ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        for puts in (True, False):
            list(pool.map(partial(converse, address), [puts] * clients))
        return time.perf_counter() - start


def measure(count: int, clients: int, depth: int, trial: Round) -> Figures:
    each = count // clients // (10 if trial.small else 1)

    def skep() -> float:
        with Grid(trial.program) as grid:
            grid.serve(slots=0)
            client = grid.join_client()
            return sum(time_tuples(trial, client, v, each, clients, depth) for v in ("out", "in"))

    # It syncs each request by itself, so it gets fewer.
    fewer = min(each, 3200 // clients)
    seconds = trial.in_turn(
        skep,
        {
            PEER: lambda: time_redis(trial, each, clients, depth),
            "beanstalkd": lambda: time_beanstalkd(trial, fewer, clients, depth) * each / fewer,
        },
    )
    return {name: 1e6 * figure / (each * clients) for name, figure in seconds.items()}


CASES = [
    Case(
        f"tuples/{name}",
        f"a synced out and in, {how}",
        partial(measure, count, clients, depth),
        SpeedAtLeast(target, PEER),
        "us",
    )
    for name, how, count, clients, depth, target in (
        ("pipelined", "64 at a time", 128_000, 1, 64, 1.0),
        ("one", "from one client", 3200, 1, 1, 0.7),
        ("sixteen", "from 16 clients", 16_000, 16, 1, 0.7),
    )
]
