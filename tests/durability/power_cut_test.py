"""A real server loses its power, and starts again with only what it had synced."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench.grid import Device, spare_address
from bench.sites import wait_until

SKEP = Path(os.environ["SKEP_PROGRAM"])
RECORDER = SKEP.parents[1] / "tests/durability/libsync_recorder.so"


class Disk:
    """A folder that is all that a machine has, with a record of what has been synced in it."""

    def __init__(self, folder):
        self.top = folder / "disk"
        self.record = folder / "record"
        self.top.mkdir()
        self.record.mkdir()
        self.launcher = ("env", f"LD_PRELOAD={RECORDER}", f"SKEP_TEST_RECORD={self.record}")
        self.sync(self.top)
        [self.top_inode] = [path.name for path in self.record.iterdir()]

    def sync(self, *paths):
        subprocess.run([*self.launcher, "sync", *paths], check=True)

    def lose_power(self):
        for path in self.top.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._bring_back(self.top, self.top_inode)
        for path in self.record.iterdir():
            path.unlink()
        self.sync(self.top, *self.top.rglob("*"))

    def _synced(self, inode):
        return (self.record / inode).read_bytes() if (self.record / inode).exists() else b""

    def _bring_back(self, folder, inode):
        for line in self._synced(inode).decode().splitlines():
            sort, child, name = line.split(" ", 2)
            if sort == "folder":
                (folder / name).mkdir()
                self._bring_back(folder / name, child)
            else:
                (folder / name).write_bytes(self._synced(child))


class PowerCuts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.disk = Disk(self.folder)
        self.owner = Device(SKEP, self.disk.top / "state/skep", self.disk.launcher)
        self.address = spare_address()

    def start(self, device, *arguments, settings=()):
        process = subprocess.Popen(
            [*device.launcher, *settings, SKEP, *arguments],
            env={**device.environment, "TMPDIR": str(self.folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def serve(self, cut_at=0, slots=1):
        """True once it serves, and False if its power fails first."""
        options = (
            "--listen",
            self.address,
            "--web",
            "off",
            "--slots",
            str(slots),
            "--allow-commands",
            "--lease",
            "1s",
        )
        self.server = self.start(
            self.owner, "serve", *options, settings=[f"SKEP_TEST_CUT_AT={cut_at}"]
        )
        if self.server.stdout.readline().startswith("serving on"):
            return True
        self.assertEqual(self.server.wait(), -signal.SIGKILL, self.server.stderr.read())
        return False

    def cut_power(self):
        self.server.kill()
        self.server.wait()
        self.server.stderr.read()  # Its kernels have that open until they too have ended.
        self.disk.lose_power()

    def acknowledged(self, device, *arguments):
        """The output of a command, or None if the power failed before it was told anything."""
        command = self.start(device, *arguments)
        wait_until(
            "it or the server ends",
            lambda: command.poll() is not None or self.server.poll() is not None,
            pause=0.002,
        )
        command.kill()
        output, complaint = command.communicate()
        if command.returncode != 0:
            self.assertIsNotNone(self.server.poll(), complaint)
        return output if command.returncode == 0 else None

    def test_the_simulated_cut_keeps_only_synced_content_under_synced_names(self):
        for name in ("kept", "unsynced"):
            (self.disk.top / name).write_text("old")
        self.disk.sync(self.disk.top / "kept", self.disk.top)
        for name in ("kept", "nameless"):
            (self.disk.top / name).write_text("new")
        self.disk.sync(self.disk.top / "nameless")
        self.disk.lose_power()
        left = {path.name: path.read_text() for path in self.disk.top.iterdir()}
        self.assertEqual(left, {"kept": "old", "unsynced": ""})

    def test_a_cut_at_any_sync_of_the_first_start_leaves_a_home_that_starts(self):
        for cut_at in range(1, 100):
            served = self.serve(cut_at)
            self.cut_power()
            self.assertTrue(self.serve())
            self.assertEqual(self.owner.output("tuple", "count", "_"), "0\n")
            self.cut_power()
            shutil.rmtree(self.disk.top / "state")
            self.disk.sync(self.disk.top)
            if served:
                break
        self.assertTrue(served and cut_at > 5)

    def test_no_acknowledged_tuple_job_blob_or_answer_is_lost_in_a_power_cut(self):
        self.serve()
        laptop = Device(SKEP, self.folder / "laptop")
        laptop.output("join", self.owner.output("invite").strip())
        present, taken, jobs, finished = set(), set(), {}, set()
        serial = 0

        def work(device):
            """One of each kind of write. False once the power has failed."""
            if self.acknowledged(device, "tuple", "out", "token", str(serial)) is None:
                return False
            if serial % 3 == 0:
                if self.acknowledged(device, "tuple", "in", "token", str(serial)) is None:
                    return False
                taken.add(serial)
            else:
                present.add(serial)
            # The input and the output are both blobs.
            name, text = f"job{serial}", os.urandom(10_000).hex()
            (self.folder / name).write_text(text)
            command = ("--id", name, "--send", self.folder / name, "--", "rev", name)
            if self.acknowledged(device, "run", "--detach", *command) is None:
                return False
            jobs[name] = text[::-1]
            if self.acknowledged(device, "wait", name) is None:
                return False
            finished.add(name)
            return True

        # A cut falls on each of the syncs that a start and a round of that work take.
        for cut_at in range(6, 36):
            self.cut_power()
            working = self.serve(cut_at)
            while working:
                serial += 1
                working = work(laptop if serial % 2 else self.owner)

        self.cut_power()
        self.serve()
        serial += 1
        self.assertTrue(work(laptop))

        self.cut_power()
        self.serve(slots=0)  # So that nothing that was lost can be made again.
        for name in finished:
            self.assertEqual(json.loads(laptop.output("status", name, "--json"))["state"], "done")
        self.cut_power()
        self.serve()
        lines = laptop.output("tuple", "list", "token", "_").split()
        tokens = [int(line.strip("]").split(",")[1]) for line in lines]
        self.assertEqual(len(tokens), len(set(tokens)))
        self.assertEqual((present - set(tokens), taken & set(tokens)), (set(), set()))
        for name, answer in jobs.items():
            self.assertTrue(laptop.output("result", name).strip() == answer, name)
        print(f"{len(present)} tuples, {len(taken)} removals, {len(jobs)} jobs")
        self.assertTrue(present and taken)


if __name__ == "__main__":
    unittest.main(verbosity=2)
