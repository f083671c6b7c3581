"""Runs the real `skep` on the public files in $SKEP_SAMPLES.

The server executes nothing, and the client and both workers have homes of their own, so every byte
crosses an encrypted link.
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from itertools import product, zip_longest
from pathlib import Path

import numpy as np
from references import read, widened

from bench.grid import Grid

SKIPPED = 77
SAMPLES = Path(os.environ.get("SKEP_SAMPLES", ""))
SPLITS = ((), ("--tasks", "8"))
REFUSED = {"co2-weekly.csv", "example_f64_big_endian_standard.npy"}

# These rows of known.tsv would take minutes or more.
HARD_NUMBERS = re.compile("RSA-79|RSA-99|RSA-100|Arnault")


def readable_files(*folders):
    """A missing folder raises, so a loop over these cannot pass by being empty."""
    files = (path for folder in folders for path in sorted((SAMPLES / folder).iterdir()))
    return [path for path in files if path.name not in REFUSED]


def known_factors():
    with (SAMPLES / "factor/known.tsv").open() as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


class SamplesTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        grid = cls.enterClassContext(Grid(Path(os.environ["SKEP_PROGRAM"])))
        grid.serve_with_two_workers()
        cls.client = grid.join_client()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="skep-samples-")))

    def compute(self, *arguments, extension=".npy"):
        output = self.folder / f"answer{extension}"
        output.unlink(missing_ok=True)
        self.client.output(*arguments, "-o", output)
        return read(output)

    def save(self, name, array):
        np.save(self.folder / name, array)
        return self.folder / name

    def strongest_peak(self, sample, *options):
        answer = json.loads(self.client.output("fft", SAMPLES / sample, "--json", *options))
        return answer["signals"][0]["peaks"][0]

    def assert_close(self, actual, expected, tolerance=1e-10):
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        # Whether an infinity spreads as itself or as NaN depends on the order of the arithmetic.
        finite = np.isfinite(expected)
        np.testing.assert_array_equal(np.isfinite(actual), finite)
        error = np.abs(actual[finite] - expected[finite]).max(initial=0)
        self.assertLessEqual(error, tolerance * np.abs(expected[finite]).max(initial=0))

    def assert_refused(self, arguments, message):
        result = self.client.run(*arguments, "-o", self.folder / "answer.npy")
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertRegex(result.stderr, message)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_every_file_transforms_as_in_numpy(self):
        for path, split in product(readable_files("audio", "arrays", "matrices", "tables"), SPLITS):
            with self.subTest(file=path.name, split=split):
                expected = np.fft.fft(read(path), axis=0)
                self.assert_close(self.compute("fft", path, *split), expected)

    def test_every_matrix_multiplies_as_in_numpy(self):
        for path in readable_files("arrays", "matrices"):
            matrix = widened(read(path))
            if matrix.ndim == 1:
                operands, expected = (path, self.save("m.npy", np.eye(len(matrix)))), matrix
            elif matrix.shape[0] == matrix.shape[1]:
                operands, expected = (path, path), matrix @ matrix
            else:
                operands, expected = (self.save("m.npy", matrix.T), path), matrix.T @ matrix
            for split in SPLITS:
                with self.subTest(file=path.name, split=split):
                    self.assert_close(self.compute("matmul", *operands, *split), expected)

    def test_float32_matrices_stay_float32(self):
        matrix = read(SAMPLES / "matrices/west0067.mtx").astype(np.float32)
        path = self.save("single.npy", matrix)
        for split in SPLITS:
            with self.subTest(split=split):
                self.assert_close(self.compute("matmul", path, path, *split), matrix @ matrix, 1e-4)

    def test_the_published_transform_is_reached_and_inverted(self):
        signal, spectrum = (SAMPLES / f"matrices/fourier_{end}.mtx" for end in ("in", "out1"))
        self.assert_close(self.compute("fft", signal), read(spectrum), 1e-12)
        self.assert_close(self.compute("fft", spectrum, "--inverse"), read(signal), 1e-12)

    def test_text_formats_hold_the_same_bits_as_npy(self):
        real, signal = SAMPLES / "matrices/west0067.mtx", SAMPLES / "matrices/fourier_in.mtx"
        for command in (("matmul", real, real), ("fft", signal)):
            expected = self.compute(*command)
            for extension in (".csv", ".mtx"):
                with self.subTest(command=command[0], extension=extension):
                    actual = self.compute(*command, extension=extension)
                    np.testing.assert_array_equal(actual, expected)

    def test_the_karate_club_has_45_triangles(self):
        graph = SAMPLES / "matrices/karate.mtx"
        square = self.folder / "square.csv"
        square.write_text(self.client.output("matmul", graph, graph))
        self.assertEqual(np.trace(self.compute("matmul", square, graph)), 6 * 45)

    def test_the_sine_peaks_at_1000_hz(self):
        self.assertEqual(self.strongest_peak("audio/sine-1khz.wav")["frequency"], 1000)

    def test_sunspots_recur_every_eleven_years(self):
        peak = self.strongest_peak("tables/sunspots.csv", "--column", "SUNACTIVITY")
        self.assertAlmostEqual(peak["period"], 11.04, places=2)

    def test_the_temperature_recurs_every_year(self):
        options = ("--column", "temp_max", "--time", "date")
        peak = self.strongest_peak("tables/seattle-weather.csv", *options)
        self.assertAlmostEqual(peak["period"] / 86400, 365.25)

    def test_text_columns_are_left_out_with_a_note(self):
        result = self.client.run("fft", SAMPLES / "tables/seattle-weather.csv")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "left out.*'date'.*'weather'")

    def test_gaps_are_refused_until_the_user_says_how_to_fill_them(self):
        path = SAMPLES / "tables/co2-weekly.csv"
        self.assert_refused(("fft", path, "--column", "co2"), "line 8.*59 gaps.*--fill")

        co2 = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1]
        known = np.flatnonzero(~np.isnan(co2))
        expected = np.fft.fft(np.interp(np.arange(len(co2)), known, co2[known]))
        for split in SPLITS:
            with self.subTest(split=split):
                actual = self.compute("fft", path, "--column", "co2", "--fill", "linear", *split)
                self.assert_close(actual, expected)

    def test_mismatched_shapes_are_refused(self):
        path = SAMPLES / "matrices/lp_e226.mtx"
        self.assert_refused(("matmul", path, path), "223 x 472.*223 x 472")

    def test_three_dimensions_are_refused(self):
        path = SAMPLES / "arrays/example_f64_big_endian_standard.npy"
        self.assert_refused(("fft", path), r"\(2, 3, 4\)")
        self.assert_refused(("matmul", path, path), r"\(2, 3, 4\)")

    def test_known_factorisations_are_found(self):
        rows = [row for row in known_factors() if not HARD_NUMBERS.search(row["note"])]
        answer = self.client.output("factor", *(row["number"] for row in rows))
        self.assertEqual(answer.splitlines(), [f"{r['number']}: {r['factors']}" for r in rows])

    def test_a_timeout_leaves_the_unfinished_composite_in_brackets(self):
        [hard] = (row["number"] for row in known_factors() if "RSA-100" in row["note"])
        result = self.client.run("factor", "--timeout", "1s", hard)
        self.assertEqual((result.returncode, result.stdout), (1, f"{hard}: [{hard}]\n"))
        self.assertIn("ran out of time", result.stderr)

    def test_a_million_numbers_come_out_as_from_gnu_factor(self):
        numbers = "".join(f"{n}\n" for n in range(1_000_001)).encode()

        def factor(*command):
            options = {"env": self.client.environment, "check": True, "timeout": 120}
            return subprocess.run(command, input=numbers, stdout=subprocess.PIPE, **options).stdout

        ours, theirs = factor(self.client.program, "factor"), factor("factor")
        # assertEqual would take minutes to describe a difference between texts this long.
        lines = zip_longest(ours.splitlines(keepends=True), theirs.splitlines(keepends=True))
        self.assertIsNone(next((pair for pair in lines if pair[0] != pair[1]), None))


if __name__ == "__main__":
    if not os.environ.get("SKEP_SAMPLES"):
        print("skipped: $SKEP_SAMPLES does not name the folder of public sample files")
        sys.exit(SKIPPED)
    # One sample holds infinities and NaNs.
    np.seterr(invalid="ignore")
    unittest.main(verbosity=2)
