"""Moving a blob, against sending the same bytes through an encrypted socket and dropping them."""

import filecmp
import threading
import time

import numpy as np
import zmq

from bench.case import Case, Figures, Round, require
from bench.grid import Grid
from bench.targets import SpeedAtLeast

PEER = "ZeroMQ"
CHUNK = 256 << 10


def time_bare_link(size: int) -> float:
    """Each end has a context of its own, so one thread encrypts while another decrypts."""
    with zmq.Context() as here, zmq.Context() as there:
        receiver, sender = here.socket(zmq.PULL), there.socket(zmq.PUSH)
        sender.curve_serverkey, receiver.curve_secretkey = zmq.curve_keypair()
        sender.curve_publickey, sender.curve_secretkey = zmq.curve_keypair()
        receiver.curve_server = True
        sender.sndhwm = receiver.rcvhwm = 16
        sender.connect(f"tcp://127.0.0.1:{receiver.bind_to_random_port('tcp://127.0.0.1')}")
        chunk = bytes(CHUNK)

        def send() -> None:
            for _ in range(size // CHUNK):
                sender.send(chunk, copy=False)

        start = time.perf_counter()
        thread = threading.Thread(target=send)
        thread.start()
        received = sum(len(receiver.recv(copy=False).buffer) for _ in range(size // CHUNK))
        seconds = time.perf_counter() - start
        thread.join()
        sender.close()
        receiver.close()
    require(received == size, "bytes were lost")
    return seconds


def measure(trial: Round) -> Figures:
    size = (16 if trial.small else 512) << 20
    original, copy = trial.folder / "original", trial.folder / "copy"
    original.write_bytes(np.random.default_rng(trial.number).bytes(size))
    ways: Figures = {}

    def skep() -> float:
        with Grid(trial.program) as grid:
            grid.serve(slots=0)
            client = grid.join_client()
            run = trial.time(trial.helper("blobs"), original, copy, environment=client.environment)
        require(filecmp.cmp(original, copy, shallow=False), "the file came back changed")
        ways.update(zip(("of which up", "and down"), map(float, run.stdout.split()), strict=True))
        return sum(ways.values())

    return {**trial.in_turn(skep, {PEER: lambda: time_bare_link(2 * size)}), **ways}


CASES = [Case("blobs", "512 MiB up and down, file to file", measure, SpeedAtLeast(0.7, PEER))]
