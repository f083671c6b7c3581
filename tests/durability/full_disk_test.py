"""Real disks fill up. Each is a small tmpfs, in a mount namespace of this process's own."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from bench.grid import Grid, spare_address
from bench.sites import wait_until

SKEP = Path(os.environ["SKEP_PROGRAM"])
SKIPPED = 77
LINES = 200_000


class FullDisks(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.mounts = contextlib.ExitStack()
        self.grid = self.enterContext(Grid(SKEP))
        self.enterContext(self.mounts)
        self.skep = self.grid.root.output

    def give_small_disk(self, name):
        home = self.grid.device(name).home
        home.mkdir()
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=128M,mode=700", "disk", home], check=True
        )
        self.mounts.callback(subprocess.run, ["umount", "--lazy", home], check=True)

    def fill(self, name):
        """To the last byte."""
        filler = self.grid.device(name).home / "filler"
        with filler.open("wb", buffering=0) as file, self.assertRaises(OSError):
            while True:
                file.write(bytes(1 << 20))
        return filler

    def status(self, job):
        return json.loads(self.skep("status", job, "--json"))

    def post_gated(self, job, items):
        """Each task waits for the test's word, and then writes over a megabyte."""
        command = (
            f"echo {{}} >> {self.folder}/starts; "
            f"until [ -e {self.folder}/go ]; do sleep 0.05; done; seq {{}} {LINES}"
        )
        self.skep(
            "run", "--detach", "--id", job, "--range", f"1..{items}", "--shell", "--", command
        )
        wait_until("a task has started", (self.folder / "starts").exists)

    def expect_answer(self, job, items):
        lines = (line for item in range(1, items + 1) for line in range(item, LINES + 1))
        self.assertTrue(self.skep("result", job) == "".join(f"{line}\n" for line in lines))

    def fill_mid_job(self):
        self.skep("factor", "91", "--id", "old")
        self.post_gated("job", 3)
        filler = self.fill("server")
        (self.folder / "go").touch()
        wait_until("status says so", lambda: "disk" in (self.status("job")["waiting_for"] or ""))
        self.assertEqual(self.status("job")["tasks"]["done"], 0)
        refused = self.grid.root.run("tuple", "out", "more")
        self.assertEqual((refused.returncode, "disk is full" in refused.stderr), (1, True))
        self.skep("rm", "old")
        self.assertEqual([job["id"] for job in json.loads(self.skep("jobs", "--json"))], ["job"])
        return filler

    def test_a_job_waits_out_the_servers_full_disk_even_through_a_restart_and_spends_no_attempt(
        self,
    ):
        self.give_small_disk("server")
        self.grid.serve(slots=0, listen=spare_address())
        self.grid.add_worker("laptop", "--allow-commands")
        filler = self.fill_mid_job()
        address = self.grid.address()
        self.grid.kill("server")
        self.grid.serve(0, listen=address)
        filler.unlink()
        self.expect_answer("job", 3)
        self.assertEqual(sorted((self.folder / "starts").read_text().split()), ["1", "2", "3"])

    def test_a_server_that_is_its_own_only_worker_waits_for_room_too(self):
        self.give_small_disk("server")
        self.grid.serve(1, "--allow-commands")
        self.fill_mid_job().unlink()
        self.expect_answer("job", 3)
        self.assertEqual(self.status("job")["excluded"], [])

    def test_a_task_that_can_never_fit_the_servers_disk_fails_and_says_why(self):
        self.give_small_disk("server")
        self.grid.serve(1, "--allow-commands")
        # Long enough for the device to notice that it is nearly full.
        slowly = "head -c 80M /dev/zero; sleep 1.5; head -c 120M /dev/zero"
        ended = self.grid.root.run("run", "--shell", "--", slowly)
        self.assertEqual(ended.returncode, 1)
        self.assertRegex(ended.stderr, "No space left|disk is full")
        self.assertEqual(self.skep("factor", "91"), "91: 7 13\n")

    def test_a_workers_full_disk_moves_its_task_elsewhere(self):
        self.grid.serve(slots=0)
        self.give_small_disk("pi")
        self.grid.add_worker("pi", "--allow-commands")
        self.post_gated("job", 1)
        self.grid.add_worker("desk", "--allow-commands")
        self.fill("pi")
        (self.folder / "go").touch()
        self.expect_answer("job", 1)
        self.assertEqual(self.status("job")["devices"], [{"name": "desk", "tasks": 1}])
        self.assertEqual([one["name"] for one in self.status("job")["excluded"]], ["pi"])


if __name__ == "__main__":
    if "SKEP_TEST_OWN_MOUNTS" in os.environ:
        unittest.main(verbosity=2)
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        print("skipped: mount namespaces are not permitted")
        sys.exit(SKIPPED)
    os.environ["SKEP_TEST_OWN_MOUNTS"] = "1"
    os.execvp("unshare", [*unshare, sys.executable, "-B", *sys.argv])
