"""Past each limit, a real server or command refuses at once, and stays small."""

import json
import os
import re
import tempfile
import threading
import unittest
from pathlib import Path

import msgpack
import numpy as np
import zmq
from zmq.utils import z85

from bench.grid import Device, Grid

SKEP = Path(os.environ["SKEP_PROGRAM"])
# Sanitizers keep what is freed, and map terabytes.
SANITIZED = "SKEP_SANITIZED" in os.environ
MIB = 1 << 20
SERVER_CAP = 400 * MIB
COMMAND_CAP = 512 * MIB
PATIENCE_MS = 120_000


class Rude:
    """A connection under a paired device's key that keeps to none of the library's windows."""

    def __init__(self, test, device):
        pairing = json.loads((device.home / "grid.json").read_text())
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        test.addCleanup(self.socket.close, 0)
        self.socket.rcvhwm = self.socket.sndhwm = 2
        self.socket.rcvtimeo = self.socket.sndtimeo = PATIENCE_MS
        self.socket.curve_serverkey = z85.encode(bytes.fromhex(pairing["root_key"]))
        secret = z85.encode(bytes.fromhex((device.home / "device.key").read_text()))
        self.socket.curve_secretkey, self.socket.curve_publickey = secret, zmq.curve_public(secret)
        self.socket.connect(f"tcp://{pairing['addresses'][0]}")
        self.last_id = -1
        self.ask({"type": "hello"})

    def send(self, body):
        """`body` may be packed already."""
        self.last_id += 1
        packed = body if isinstance(body, bytes) else msgpack.packb(body)
        self.socket.send(b"\x92" + msgpack.packb(self.last_id) + packed)

    def ask(self, body):
        self.send(body)
        reply_id, reply = msgpack.unpackb(self.socket.recv())
        assert reply_id == self.last_id, reply
        return reply


def put(*fields):
    return {"type": "batch", "changes": [{"type": "put", "space": "default", "tuple": fields}]}


class ServerLimits(unittest.TestCase):
    def setUp(self):
        self.grid = self.enterContext(Grid(SKEP))
        self.grid.serve(slots=1)
        self.rude = self.grid.join_client()
        self.expect_service(self.rude)

    def expect_service(self, device):
        patience = ("--connect-timeout", f"{PATIENCE_MS}ms")
        device.output("tuple", "out", *patience, "ping")
        self.assertEqual(device.output("tuple", "in", *patience, "ping"), '["ping"]\n')
        self.assertEqual(device.output("factor", *patience, "91"), "91: 7 13\n")

    def expect_small_server(self):
        status = Path(f"/proc/{self.grid.pids['server']}/status").read_text()
        peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024
        print(f"the server's peak was {peak / MIB:.0f} MiB")
        if not SANITIZED:
            self.assertLess(peak, SERVER_CAP)

    def test_a_request_past_a_limit_is_refused_under_its_own_id_and_the_session_goes_on(self):
        connection = Rude(self, self.rude)
        for words, body in (
            ("more than 2000000 values", msgpack.packb([None] * (15 * MIB))),
            ("more than 2000000 values", msgpack.packb([[""] * 60_000] * 200)),
            ("more than 2000000 values", b"\xdd\xff\xff\xff\xff"),
            ("nested too deeply", b"\x91" * MIB + b"\0"),
            ("not exactly one", b"\xc6\xff\xff\xff\xff"),
            ("more than 500000 values", put([0] * 500_000)),
            ("over the limit of 4.0 MiB", put(bytes(4 * MIB))),
            ("1 to 255 fields", put(*range(256))),
            ("more than 32 deep", put(json.loads("[" * 32 + "]" * 32))),
        ):
            reply = connection.ask(body)
            self.assertEqual(reply["code"], "bad_input")
            self.assertIn(words, reply["message"])
        self.assertEqual(connection.ask(put([0] * 499_999))["type"], "applied")
        self.expect_small_server()

    def test_clients_that_never_read_their_replies_hold_up_nobody_not_even_their_own_device(self):
        Rude(self, self.rude).ask(put("large", "x" * (4 * MIB - 100)))
        read = {"type": "read", "space": "default", "match": [["large"], None]}
        for _ in range(6):
            stalled = Rude(self, self.rude)
            for _ in range(1000):
                stalled.send(read)
        self.expect_service(self.grid.root)
        self.expect_service(self.rude)
        self.expect_small_server()

    def test_one_write_that_wakes_thousands_of_readers_does_not_fill_the_server(self):
        waiting = Rude(self, self.rude)
        for _ in range(4000):
            waiting.send({"type": "read", "space": "default", "match": [["large"], None]})
        waiting.ask({"type": "count", "space": "default"})
        self.assertEqual(
            Rude(self, self.grid.root).ask(put("large", "x" * (4 * MIB - 100)))["type"], "applied"
        )
        self.expect_service(self.grid.root)
        self.expect_small_server()

    def test_clients_that_flood_the_server_hold_up_nobody(self):
        stop, sent = threading.Event(), []

        def flood(connection, body):
            while not stop.is_set():
                connection.send(body)
                sent.append(len(body))

        # Each delays the others once. Under a sanitizer the full size would outlast a handshake.
        junk = [["ab"] * 60_000] * (1 if SANITIZED else 6)
        slow_to_refuse = msgpack.packb({"type": "count", "junk": junk})
        threads = [
            threading.Thread(target=flood, args=(Rude(self, self.rude), body))
            for body in (slow_to_refuse, msgpack.packb({"type": "echo", "size": 200_000}))
        ]
        for thread in threads:
            thread.start()
        try:
            # Far more than it may have waiting.
            while sum(sent) < 600 * MIB and all(thread.is_alive() for thread in threads):
                self.expect_service(self.grid.root)
        finally:
            stop.set()
            for thread in threads:
                thread.join()
        self.assertGreaterEqual(sum(sent), 600 * MIB)
        self.expect_small_server()

    def test_an_invitation_is_spent_by_ten_refused_attempts(self):
        stranger = self.grid.device("stranger")
        for refusals, code in ((9, 0), (10, 3)):
            invitation = self.grid.invite()
            for _ in range(refusals):
                ended = stranger.run("join", invitation, "--name", "client")
                self.assertIn("another device is named client", ended.stderr)
            self.assertEqual("10 attempts" in ended.stderr, refusals == 10)
            self.assertEqual(stranger.run("join", invitation, "--name", "free").returncode, code)
            stranger.run("leave")


class CommandLimits(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cap = () if SANITIZED else ("prlimit", f"--data={COMMAND_CAP}", "--cpu=20")
        self.device = Device(SKEP, self.folder / "home", cap)

    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def test_a_few_bytes_that_ask_for_terabytes_are_refused_under_a_cap_on_memory(self):
        np.save(self.folder / "column.npy", np.ones((400_000, 1)))
        np.save(self.folder / "row.npy", np.ones((1, 400_000)))
        header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (4000000000, 4000000000)}\n"
        npy = self.file("huge.npy", b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
        mtx = self.file(
            "huge.mtx", b"%%MatrixMarket matrix coordinate real general\n999999 999999 1\n1 1 1\n"
        )
        for words, arguments in (
            ("100000 digits", ("factor", "9^9^9")),
            ("100000 digits", ("factor", "999999999!")),
            ("parentheses", ("factor", "(" * 9999 + "1" + ")" * 9999)),
            ("limit of 1.0 TiB", ("matmul", self.folder / "column.npy", self.folder / "row.npy")),
            ("huge.npy", ("fft", npy)),
            ("16.0 GiB", ("matmul", mtx, mtx)),
            ("100000000", ("run", "--range", "1..999999999999", "--", "true")),
        ):
            with self.subTest(words):
                ended = self.device.run(*arguments)
                self.assertEqual(ended.returncode, 2, ended.stderr)
                self.assertIn(words, ended.stderr)

    def test_a_task_that_gives_too_much_output_fails_once_and_the_others_go_on(self):
        tasks = [
            "head -c 1048576 /dev/zero >at-limit",
            "echo last words >&2; yes",
            "head -c 1048577 /dev/zero >over",
            "echo fine",
        ]
        lines = self.file("tasks", "\n".join(tasks).encode())
        command = f'echo >> {self.folder}/starts; eval "$SKEP_ITEM"'
        options = ("--lines", lines, "--task-output", "1M", "-o", self.folder / "out")
        ended = self.device.run("run", *options, "--shell", "--", command)
        self.assertEqual((ended.returncode, ended.stdout), (1, "fine\n"))
        self.assertEqual(ended.stderr.count("more than 1.0 MiB of output"), 2, ended.stderr)
        self.assertIn("last words", ended.stderr)
        self.assertEqual([path.name for path in (self.folder / "out").iterdir()], ["at-limit"])
        self.assertEqual((self.folder / "starts").read_text(), "\n" * 4)


if __name__ == "__main__":
    unittest.main(verbosity=2)
