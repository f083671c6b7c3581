"""What is stored stays right, or is known not to be."""

import hashlib
import json
import math
import os
import shutil
import threading
import unittest
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from tests.faults.harm import flip_a_byte, stored_files
from tests.faults.rig import FaultTest, eventually
from tests.web.rig import Api


class Stored(FaultTest):
    def save_operands(self, size=200):
        a, b = np.random.default_rng(size).integers(1, 99, (2, size, size)).astype(float)
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", b)
        return a @ b

    def expect_product(self, wanted, *options):
        self.skep("matmul", "a.npy", "b.npy", "-o", "c.npy", *options)
        np.testing.assert_array_equal(np.load(self.folder / "c.npy"), wanted)

    def damage(self, name, folder):
        paths = stored_files(self.home(name) / folder)
        self.assertTrue(paths)
        for path in paths:
            flip_a_byte(path)

    def test_a_damaged_input_fails_its_job_by_name_and_posting_again_mends_it(self):
        self.serve()
        wanted = self.save_operands()
        self.skep("matmul", "a.npy", "b.npy", "--id", "first", "--tasks", 2, "--detach")
        self.damage("server", "blobs")
        self.add_workers("pi")
        failed = self.skep("result", "first", "-o", "c.npy", code=1)
        self.assertRegex(failed.stderr, r"blobs/[0-9a-f]{64} .* is damaged")
        self.assertFalse((self.folder / "c.npy").exists())
        self.expect_product(wanted)

    def test_a_server_that_works_in_place_does_not_use_a_damaged_input(self):
        self.serve(2)
        wanted = self.save_operands()
        self.expect_product(wanted)
        self.damage("server", "blobs")
        self.expect_product(wanted)

    def test_a_damaged_answer_is_mended_from_a_device_that_has_it(self):
        self.serve()
        self.add_workers("pi")
        wanted = self.save_operands()
        self.expect_product(wanted, "--id", "kept")
        self.damage("server", "blobs")
        self.skep("result", "kept", "-o", "again.npy")
        np.testing.assert_array_equal(np.load(self.folder / "again.npy"), wanted)

    def test_a_damaged_answer_is_not_served_and_backup_and_doctor_name_its_job(self):
        self.serve(2)
        self.expect_product(self.save_operands(), "--id", "kept")
        self.damage("server", "blobs")
        self.assertIn("kept", self.skep("doctor", code=1).stdout)
        self.assertIn("kept", self.skep("backup", "saved.zip", code=None).stderr)
        token = self.skep("invite", "--token", "script").stdout.strip()
        link = Api(urlsplit(self.grid.page_url()).port, token)
        link.host = self.address.partition(":")[0]
        self.assertIn("damaged", link("GET", "jobs/kept/files/answer.npy").message)

    def test_a_damaged_copy_in_a_cache_is_fetched_again(self):
        self.serve()
        self.add_workers("pi")
        data = self.write("data", os.urandom(300_000)).read_bytes()
        wanted = self.save_operands()
        for _ in range(2):
            summed = self.shell("sha256sum <{}", "--each", "data").stdout
            self.assertEqual(summed.split()[0], hashlib.sha256(data).hexdigest())
            self.expect_product(wanted)
            self.damage("pi", "cache")

    def test_answers_are_right_while_bytes_are_being_flipped_in_the_caches(self):
        self.serve()
        self.add_workers("first", "second")
        ended = threading.Event()

        def flip():
            while not ended.wait(0.05):
                for name in ("first", "second"):
                    for path in stored_files(self.home(name) / "cache"):
                        flip_a_byte(path, np.random.random())

        flipper = threading.Thread(target=flip)
        flipper.start()
        self.addCleanup(flipper.join)
        self.addCleanup(ended.set)
        wanted = self.save_operands()
        samples = np.random.default_rng(1).standard_normal(1 << 15)
        np.save(self.folder / "samples.npy", samples)
        files = [self.write(f"in/{n}", os.urandom(100_000)) for n in range(4)]
        primes = [(65537, 10**9 + 7), (2**31 - 1, 10**12 + 39)] * 300
        self.write("numbers", "".join(f"{math.prod(pair)}\n" for pair in primes))
        for _ in range(4):
            self.expect_product(wanted, "--tasks", 4)
            self.skep("fft", "samples.npy", "-o", "spectrum.npy", "--tasks", 4)
            spectrum = np.load(self.folder / "spectrum.npy")
            np.testing.assert_allclose(spectrum, np.fft.fft(samples), atol=1e-8)
            sums = self.shell("sleep 0.06; sha256sum <{}", "--each", "in").stdout.split()[::2]
            self.assertEqual(sums, [hashlib.sha256(one.read_bytes()).hexdigest() for one in files])
            factors = self.skep("factor", stdin=(self.folder / "numbers").read_text()).stdout
            self.assertEqual(factors, "".join(f"{p * q}: {p} {q}\n" for p, q in primes))

    def test_commits_that_the_log_has_lost_are_reported(self):
        self.serve()
        for number in range(20):
            self.skep("tuple", "out", "kept", number)
        self.grid.kill("server")
        flip_a_byte(self.home() / "space.db-wal")
        refused = self.skep("serve", "--listen", self.address, code=1)
        self.assertIn("space.db-mark", refused.stderr)
        (self.home() / "space.db-mark").unlink()
        self.serve()
        self.assertLess(int(self.skep("tuple", "count", "kept", "_").stdout), 20)

    def start_shelf(self):
        self.serve()
        self.grid.start(
            "shelf",
            "serve",
            self.grid.invite(),
            "--listen",
            "127.0.0.1:0",
            "--slots",
            "0",
            "--hosts",
            "results",
        )
        self.grid.address("shelf")
        self.grid.kill("server")
        self.serve(0, "--hosts", "work")
        eventually("the shelf is back", lambda: self.devices()["shelf"]["online"])
        self.add_workers("pi")

    def test_a_revoked_servers_jobs_move_to_the_root_and_go_on(self):
        self.start_shelf()
        wanted = self.save_operands()
        self.expect_product(wanted, "--id", "ended")
        script = f"[ {{}} != 3 ] || {{ touch {self.marks}/begun; {self.gate('go')}; }}; echo {{}}"
        waiter = self.start("run", "--id", "open", "--range", "1..5", "--shell", "--", script)
        self.await_mark("begun")
        self.assertIn("ended, open", self.skep("backup", "saved.zip", code=None).stderr)
        self.assertRegex(self.skep("revoke", "shelf").stderr, "moved to the root: ended, open")
        self.grid.kill("shelf")
        (self.marks / "go").touch()
        self.assertEqual(self.finish(waiter).stdout.split(), list("12345"))
        self.grid.kill("pi")
        self.skep("result", "ended", "-o", "again.npy")
        np.testing.assert_array_equal(np.load(self.folder / "again.npy"), wanted)

    def test_a_transform_that_is_between_its_stages_moves_with_its_server(self):
        self.start_shelf()
        samples = np.random.default_rng(1).standard_normal(1 << 19)
        np.save(self.folder / "samples.npy", samples)
        self.skep("fft", "samples.npy", "--id", "long", "--tasks", 64, "--detach")
        eventually("it has begun", lambda: self.status("long")["tasks"]["done"] > 0)
        self.grid.kill("pi")
        self.skep("revoke", "shelf")
        self.grid.kill("shelf")
        self.add_workers("other")
        self.skep("result", "long", "-o", "spectrum.npy")
        spectrum = np.load(self.folder / "spectrum.npy")
        np.testing.assert_allclose(spectrum, np.fft.fft(samples), atol=1e-7)

    def test_a_restored_root_finds_the_jobs_that_another_server_has_taken_since(self):
        self.start_shelf()
        self.skep("run", "--id", "before", "--", "echo", "first")
        self.skep("backup", "saved.zip")
        self.skep("run", "--id", "since", "--", "echo", "second")
        self.grid.kill("server")
        shutil.rmtree(self.home())
        self.skep("restore", "saved.zip")
        self.serve(0, "--hosts", "work")
        eventually("it is listed", lambda: "since" in self.skep("jobs", code=None).stdout)
        answers = [self.skep("result", job).stdout for job in ("before", "since")]
        self.assertEqual(answers, ["first\n", "second\n"])

    def test_an_absent_servers_jobs_are_lost_only_by_force_and_their_waiters_are_told(self):
        self.start_shelf()
        waiter = self.start(
            "run", "--id", "open", "--shell", "--", f"touch {self.marks}/begun; sleep 600"
        )
        self.await_mark("begun")
        self.grid.process("shelf").terminate()
        self.grid.process("shelf").wait()
        self.assertRegex(self.skep("revoke", "shelf", code=1).stderr, r"\(open\).*--force")
        self.assertIn("shelf", self.devices())
        self.assertIn("lost: open", self.skep("revoke", "shelf", "--force").stderr)
        self.assertIn("lost with its server", self.finish(waiter, 1).stderr)
        self.assertEqual(self.skep("run", "--id", "open", "--", "echo", "anew").stdout, "anew\n")

    def test_a_jobs_record_does_not_grow_with_its_failures_and_a_retry_runs_them_all(self):
        self.serve(2)
        script = f"[ $(({{}} % 2)) = 1 ] || [ -e {self.marks}/mended ]"
        self.shell(script, "--id", "many", "--range", "1..3000", code=1)
        self.assertEqual(
            self.status("many")["tasks"], {"total": 3000, "done": 1500, "failed": 1500}
        )
        record = self.skep("tuple", "rd", "--space", "skep.jobs", "job", "_", "_").stdout
        self.assertLess(len(json.loads(record)[-1]["stages"][0]["failed"]), 1000)
        (self.marks / "mended").touch()
        self.skep("retry", "many")
        self.skep("wait", "many")
        self.assertEqual(self.status("many")["devices"], [{"name": "server", "tasks": 4500}])

    @unittest.skipIf("SKEP_SANITIZED" in os.environ, "a sanitizer keeps the memory that is freed")
    def test_finished_jobs_cost_no_memory_and_removed_ones_no_disk(self):
        self.serve(2)
        status = Path(f"/proc/{self.grid.pids['server']}/status")

        def memory():
            return int(status.read_text().partition("RssAnon:")[2].split()[0]) * 1024

        self.shell("head -c 8000 /dev/zero", "--range", "1..1000")
        before = memory()
        self.shell("head -c 8000 /dev/zero", "--id", "large", "--range", "1..3000")
        eventually("its outputs have left memory", lambda: memory() - before < 10e6)
        self.skep("rm", "large")
        database = self.home() / "space.db"
        eventually("the database has shrunk", lambda: database.stat().st_size < 20e6)

    @unittest.skipIf("SKEP_SANITIZED" in os.environ, "it would take a sanitizer too long")
    def test_a_job_may_have_more_files_than_a_server_has_pins(self):
        # Each folder has 101 links to the one before, and a private grid makes a blob of each path.
        target = self.write("file", bytes(9000))
        for folder in (self.folder / name for name in "abc"):
            folder.mkdir()
            for number in range(101):
                (folder / str(number)).symlink_to(target)
            target = folder
        run = self.start("run", "--each", "c", "--timeout", "1s", "--", "true")
        self.assertIn("of 1030301 items did not run", run.communicate()[1])

    def test_a_product_of_integers_is_exact_or_is_refused(self):
        np.save(self.folder / "a.npy", np.full((1, 1001), 3000001))
        np.save(self.folder / "b.npy", np.full((1001, 1), 30000001))
        self.expect_product([[90090033033001001]])
        self.assertEqual(np.load(self.folder / "c.npy").item(), 90090033033001001)
        np.save(self.folder / "b.npy", np.full((1001, 1), 2**50 + 1))
        self.skep("matmul", "a.npy", "b.npy", "-o", "c.npy", code=2)


if __name__ == "__main__":
    unittest.main()
