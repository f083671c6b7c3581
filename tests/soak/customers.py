"""Clients that post one job after another, and check each answer against their own."""

import collections
import hashlib
import json
import math
import random
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

UNREACHABLE = 3
HANG_SECONDS = 600
# A job may be given a blob that an earlier one left.
BLOB_LIFE_SECONDS = 60
PRIMES = (2, 3, 65537, 2**31 - 1, 10**9 + 7, 10**12 + 39, 2**61 - 1, 10**18 + 3, 2**89 - 1)

# It resumes from its checkpoint, so a wrong one would give a wrong sum.
STEPS = """
read step sum <"$SKEP_CHECKPOINT" || { step=0 sum=0; }
while [ $step -lt STEPS ]; do
  sleep 0.5; step=$((step + 1)); sum=$((sum + step * {}))
  echo $step $sum >"$SKEP_CHECKPOINT.new"; mv "$SKEP_CHECKPOINT.new" "$SKEP_CHECKPOINT"
done 2>/dev/null
echo $sum
"""


# It is half done if it is stopped, and says so only by what it leaves.
CAREFUL = "trap 'exit 0' TERM; echo half >{}.out; sleep 0.6 & wait $!; echo whole >{}.out"
# One device lacks what this needs.
PICKY = '[ "${SKEP_HOME##*/}" != pi ] || exit 1; sleep 0.3; echo {}'


class Lost(Exception):
    """A job has failed, and has said that the only copy of some of its data was damaged."""


class Wrong(Exception):
    """A guarantee did not hold."""


def expect(holds, what):
    if not holds:
        raise Wrong(what)


class Customer(threading.Thread):
    def __init__(self, name, device, seed, closing):
        super().__init__(name=name, daemon=True)
        self.device = device
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.closing = closing
        self.checked = collections.Counter()
        self.failure = None
        self.serial = 0
        # The job command that is running, which may be killed.
        self.posting = None
        self.command = None
        self.given_up = False
        # When a server's blobs were last damaged.
        self.rotted = -math.inf

    def give_up(self):
        self.given_up = True
        while self.is_alive():
            if self.command:
                self.command.kill()
            self.join(0.1)

    def run(self):
        errands = [
            self.factor,
            self.matmul,
            self.fft,
            self.files,
            self.steps,
            self.careful,
            self.picky,
            self.sums,
            self.sort,
            self.heat,
            self.tuples,
        ]
        try:
            while not self.closing.is_set():
                self.random.shuffle(errands)
                for errand in errands:
                    if self.closing.is_set():
                        break
                    with tempfile.TemporaryDirectory() as folder:
                        self.folder = Path(folder)
                        self.attempt(errand)
        except Exception as failure:
            self.failure = f"{self.name}, job {self.serial}: {failure!r}"

    def attempt(self, errand):
        began = time.monotonic()
        try:
            errand()
            self.checked[errand.__name__] += 1
        except Lost as loss:
            expect(self.rotted > began - BLOB_LIFE_SECONDS, f"nothing was damaged, yet: {loss}")
            self.checked["told of damage"] += 1
            self.skep("rm", f"{self.name}-{self.serial}")

    def skep(self, *arguments, stdin="", killable=False, may_fail=False):
        """Runs it again if it was killed, or never reached the grid."""
        deadline = time.monotonic() + HANG_SECONDS
        while True:
            expect(not self.given_up, "the soak has ended")
            command = self.command = subprocess.Popen(
                [*self.device.launcher, self.device.program, *map(str, arguments)],
                env={**self.device.environment, "TMPDIR": str(self.folder)},
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            self.posting = command if killable else None
            try:
                output, complaint = command.communicate(stdin, deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                command.kill()
                raise Wrong(f"{arguments} hangs: {command.communicate()[1]}") from None
            finally:
                self.posting = None
            if command.returncode == 0:
                return output
            if command.returncode == 1 and "damaged" in complaint:
                raise Lost(complaint)
            if command.returncode == 1 and may_fail:
                return None
            absent = command.returncode == UNREACHABLE and "cannot reach" in complaint
            expect(
                absent or command.returncode == -signal.SIGKILL,
                f"{arguments} exited {command.returncode}: {complaint}",
            )

    def job(self, verb, *arguments, stdin=""):
        self.serial += 1
        name = f"{self.name}-{self.serial}"
        output = self.skep(verb, "--id", name, *arguments, stdin=stdin, killable=True)
        status = json.loads(self.skep("status", name, "--json"))
        counted = sum(device["tasks"] for device in status["devices"])
        expect(
            status["state"] == "done"
            and counted == status["tasks"]["done"] == status["tasks"]["total"],
            f"its tasks do not each count once: {status}",
        )
        self.skep("rm", name)
        return output

    def factor(self):
        lists = [
            sorted(self.random.choices(PRIMES, k=self.random.randint(1, 3))) for _ in range(12)
        ]
        numbers = "".join(f"{math.prod(primes)}\n" for primes in lists)
        wanted = "".join(f"{math.prod(primes)}: {' '.join(map(str, primes))}\n" for primes in lists)
        expect(self.job("factor", "--tasks", 4, stdin=numbers) == wanted, "the factors are wrong")

    def matmul(self):
        rows, inner, columns = self.numbers.integers(50, 300, 3)
        a, b = (
            self.numbers.integers(-99, 99, shape).astype(float)
            for shape in ((rows, inner), (inner, columns))
        )
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", b)
        self.job("matmul", "a.npy", "b.npy", "--tasks", 9, "-o", "c.npy")
        expect(np.array_equal(np.load(self.folder / "c.npy"), a @ b), "the product is wrong")

    def fft(self):
        samples = self.numbers.standard_normal(self.random.choice([1 << 15, 30_000, 10_007]))
        np.save(self.folder / "in.npy", samples)
        self.job("fft", "in.npy", "--tasks", 6, "-o", "out.npy")
        expect(
            np.allclose(np.load(self.folder / "out.npy"), np.fft.fft(samples), rtol=0, atol=1e-8),
            "the transform is wrong",
        )

    def files(self):
        files = {
            f"file{n}": self.random.randbytes(self.random.choice([10, 20_000, 700_000]))
            for n in range(6)
        }
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        command = "sleep 0.3; cat {} {} >{}.twice; sha256sum <{}"
        output = self.job("run", "--each", *files, "-o", "out", "--shell", "--", command)
        expect(
            output
            == "".join(f"{hashlib.sha256(data).hexdigest()}  -\n" for data in files.values()),
            "the output is wrong",
        )
        back = {path.name: path.read_bytes() for path in (self.folder / "out").iterdir()}
        expect(
            back == {f"{name}.twice": 2 * data for name, data in files.items()},
            f"the files are wrong: {sorted(back)}",
        )

    def steps(self):
        steps = self.random.randint(2, 16)
        output = self.job(
            "run", "--range", "1..3", "--shell", "--", STEPS.replace("STEPS", str(steps))
        )
        expect(
            output.split() == [str(item * steps * (steps + 1) // 2) for item in (1, 2, 3)],
            f"the sums are wrong: {output}",
        )

    def careful(self):
        self.job("run", "--range", "1..4", "-o", "out", "--shell", "--", CAREFUL)
        back = [path.read_text() for path in (self.folder / "out").iterdir()]
        expect(back == ["whole\n"] * 4, f"a half-written file is the answer: {back}")

    def picky(self):
        self.serial += 1
        name = f"{self.name}-{self.serial}"
        job = ("run", "--id", name, "--range", "1..8", "--shell", "--", PICKY)
        output = self.skep(*job, may_fail=True)
        # Failures count if no other device had a success in time, as when all others are down.
        while output is None:
            self.checked["retries"] += 1
            self.skep("retry", name, may_fail=True)
            output = self.skep("result", name, may_fail=True)
        expect(output.split() == list("12345678"), f"the items are wrong: {output}")
        self.skep("rm", name)

    def sums(self):
        output = self.job("submit", "sum", "tasks=20")
        expect(int(output) in (20, 2000), f"two builds are mixed in the sum {output}")

    def sort(self):
        numbers = self.numbers.integers(-9999, 9999, 20_000).tolist()
        (self.folder / "numbers").write_text("".join(f"{number}\n" for number in numbers))
        output = self.job("submit", "sort", "processes=4", "--input", "numbers")
        expect(list(map(int, output.split())) == sorted(numbers), "the order is wrong")

    def heat(self):
        rod = np.zeros(12)
        for _ in range(8):
            padded = np.concatenate([[100], rod, [0]])
            rod = (padded[:-2] + 2 * rod + padded[2:]) / 4
        output = self.job("submit", "heat", "cells=12", "steps=8", "processes=3")
        expect(json.loads(output) == rod.tolist(), "the temperatures are wrong")

    def tuples(self):
        tuples = [
            json.dumps([self.name, self.random.getrandbits(50)], separators=(",", ":")) + "\n"
            for _ in range(5)
        ]
        self.skep("tuple", "out", "-", stdin="".join(tuples))
        taken = [self.skep("tuple", "in", self.name, "_") for _ in tuples]
        expect(taken == tuples, f"{tuples} were written, and {taken} taken")
        expect(self.skep("tuple", "count", self.name, "_") == "0\n", "a tuple was written twice")
