"""Runs each of examples/ on real grids, and holds it against a sequential version."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

from bench.grid import Grid
from bench.sites import wait_until

SKEP = Path(os.environ["SKEP_PROGRAM"])
BUILT = SKEP.parents[1] / "examples"
KERNELS = [f"--kernel={BUILT / name}" for name in ("heat", "sample_sort", "mandelbrot")]


def heat(cells, steps):
    rod = np.zeros(cells)
    for _ in range(steps):
        padded = np.concatenate([[100], rod, [0]])
        rod = (padded[:-2] + 2 * rod + padded[2:]) / 4
    return rod.tolist()


def lines_of(numbers):
    return "".join(f"{number}\n" for number in numbers)


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.grid = self.enterContext(Grid(SKEP))
        self.grid.serve(slots=0)
        self.skep = self.grid.root.output

    def status(self, job):
        return json.loads(self.skep("status", job, "--json"))

    def numbers(self, count):
        numbers = np.random.default_rng(count).integers(-count, count + 1, count).tolist()
        path = self.folder / f"{count}.txt"
        path.write_text(lines_of(numbers))
        return path, lines_of(sorted(numbers))

    def test_heat_and_sort_equal_their_sequential_versions_on_any_grid(self):
        for workers in range(1, 5):
            self.grid.add_worker(f"w{workers}", *KERNELS)
            for processes in ("processes=1", "processes=3", "processes=8"):
                with self.subTest(workers=workers, processes=processes):
                    rod = self.skep("submit", "heat", "cells=20", "steps=25", processes)
                    self.assertEqual(json.loads(rod), heat(20, 25))
                    for path, wanted in map(self.numbers, (0, 5, 20000)):
                        self.assertEqual(
                            self.skep("submit", "sort", processes, "--input", path), wanted
                        )

    def survive_a_kill(self, name, job, is_under_way):
        """The one worker is throttled, so it is nearly always within a superstep."""
        self.grid.add_worker(name, *KERNELS, "--cpu", "10", "--lease", "1s")
        self.skep("submit", *job, "--id", name, "--detach")
        wait_until("a barrier is passed", lambda: is_under_way(self.status(name)["tasks"]["done"]))
        self.grid.kill(name)
        self.assertEqual(self.status(name)["state"], "running")
        self.grid.add_worker(f"{name}-heir", *KERNELS)
        answer = self.skep("result", name)
        self.assertEqual(len(self.status(name)["devices"]), 2)
        self.grid.kill(f"{name}-heir")
        self.skep("revoke", f"{name}-heir")
        return answer

    def test_heat_is_the_same_when_a_worker_is_killed_within_a_superstep(self):
        for count in (1, 3, 8):
            job = ["heat", "cells=200000", "steps=30", f"processes={count}"]
            rod = self.survive_a_kill(f"heat{count}", job, lambda done, n=count: done > 2 * n)
            self.assertEqual(json.loads(rod), heat(200000, 30))

    def test_sort_is_the_same_when_a_worker_is_killed_within_a_superstep(self):
        path, wanted = self.numbers(1_000_000)
        for count in (1, 3, 8):
            job = ["sort", f"processes={count}", "--input", path]
            answer = self.survive_a_kill(f"sort{count}", job, lambda done, n=count: done >= n)
            self.assertTrue(answer == wanted)

    def test_mandelbrot_draws_the_set_with_a_grid_and_without(self):
        self.grid.add_worker("has-it", *KERNELS)
        self.grid.add_worker("lacks-it")
        job = ["submit", "mandelbrot", "width=300", "height=200", "depth=60", "span=3"]
        self.skep(*job, "--id", "m", "-o", self.folder / "grid.ppm")
        self.assertEqual([one["name"] for one in self.status("m")["devices"]], ["has-it"])
        self.grid.device("alone").output(*job, KERNELS[2], "-o", self.folder / "alone.ppm")
        picture = (self.folder / "grid.ppm").read_bytes()
        self.assertEqual(picture, (self.folder / "alone.ppm").read_bytes())

        head, pixels = picture.split(b"\n", 1)
        self.assertEqual(head, b"P6 300 200 255")
        rows, columns = np.mgrid[:200, :300]
        c = -0.6 + (columns - 150) * 3 / 300 - 1j * (rows - 100) * 3 / 300
        z, inside = np.zeros_like(c), np.ones(c.shape, bool)
        for _ in range(59):
            z[inside] = z[inside] ** 2 + c[inside]
            inside &= z.real**2 + z.imag**2 <= 4
        black = np.frombuffer(pixels, np.uint8).reshape(200, 300, 3).sum(axis=2) == 0
        np.testing.assert_array_equal(black, inside)

    def test_a_linda_master_counts_primes_with_two_workers(self):
        environment = self.grid.root.environment
        for _ in range(2):
            worker = subprocess.Popen([BUILT / "linda", "worker"], env=environment)
            self.addCleanup(worker.wait)
            self.addCleanup(worker.kill)
        printed = subprocess.check_output([BUILT / "linda", "master"], env=environment, text=True)
        self.assertEqual(printed, "78498 primes below 1000000\n")

    def test_the_python_client_pairs_uses_tuples_and_posts_a_job(self):
        self.grid.add_worker("worker", *KERNELS)
        client = Path(__file__).parents[2] / "examples/client.py"
        printed = subprocess.check_output([sys.executable, client, self.grid.invite()], text=True)
        wanted = ["paired as python", "took ['temp', 'kitchen', 21.5]", f"answer {heat(4, 2)}"]
        self.assertEqual(printed.splitlines(), wanted)


if __name__ == "__main__":
    unittest.main()
