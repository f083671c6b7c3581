"""A throwaway grid, and a folder in which its user types commands."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from bench.grid import Grid, spare_address

SKEP = Path(os.environ["SKEP_PROGRAM"])
PATIENCE_SECONDS = float(os.environ.get("SKEP_TEST_PATIENCE", 90))


def eventually(what, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"it never came true that {what}"
        time.sleep(0.02)
    return outcome


def files_in(folder):
    """Each file's text, by its path within the folder."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


class FaultTest(unittest.TestCase):
    """Until `serve` is called, jobs run on a private grid."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.marks = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.grid = self.enterContext(Grid(SKEP))
        self.address = spare_address()

    def serve(self, slots=0, *options):
        self.grid.serve(slots, "--allow-commands", *options, listen=self.address)

    def add_workers(self, *names, options=()):
        for name in names:
            self.grid.add_worker(name, "--allow-commands", *options)

    def home(self, name="server"):
        return self.grid.device(name).home

    def write(self, name, data, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        path.chmod(mode)
        return path

    def start(self, *words, on="server", stdin=subprocess.DEVNULL, environment=None):
        command = subprocess.Popen(
            [SKEP, *map(str, words)],
            cwd=self.folder,
            env={
                **self.grid.device(on).environment,
                "MARKS": str(self.marks),
                **(environment or {}),
            },
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        self.enterContext(command)
        self.addCleanup(command.kill)
        return command

    def finish(self, command, code=0, stdin=None):
        """Demands this exit code, unless that is None."""
        out, err = command.communicate(stdin, PATIENCE_SECONDS)
        if code is not None:
            self.assertEqual(command.returncode, code, err)
        return subprocess.CompletedProcess(command.args, command.returncode, out, err)

    def skep(self, *words, code=0, stdin=None, **where):
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        return self.finish(self.start(*words, stdin=source, **where), code, stdin)

    def shell(self, script, *options, **keys):
        return self.skep("run", *options, "--shell", "--", script, **keys)

    def status(self, job):
        return json.loads(self.skep("status", job, "--json", code=None).stdout)

    def devices(self):
        return {one["name"]: one for one in json.loads(self.skep("devices", "--json").stdout)}

    def await_mark(self, name):
        eventually(f"{name} is there", (self.marks / name).exists)

    def gate(self, name):
        """Shell text that waits until the test makes this mark."""
        return f"until [ -e {self.marks / name} ]; do sleep 0.02; done"
