"""Real processes at several sites, in network namespaces with 50 ms between them."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

from bench.network import Network, why_unavailable
from bench.sites import ROOT, SiteGrid, wait_until

SKIPPED = 77

# Notes each step that it takes, and saves after each. It waits at step 3 until it is let go.
STEPS = """#!/bin/sh
step=$(cat "$SKEP_CHECKPOINT" 2>/dev/null || echo 0)
while [ $step -lt 6 ]; do
  [ $step != 3 ] || until [ -e {folder}/go ]; do sleep 0.1; done
  step=$((step + 1))
  echo $step >> {folder}/steps-$1
  echo $step > "$SKEP_CHECKPOINT.new" && mv "$SKEP_CHECKPOINT.new" "$SKEP_CHECKPOINT"
done
seq $1 5000
"""


class Sites(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.network = self.enterContext(Network(50))
        self.grid = self.enterContext(SiteGrid(Path(os.environ["SKEP_PROGRAM"]), self.network))
        self.skep = self.grid.root.output

    def add_site(self, site, servers, workers):
        for name in servers:
            self.grid.add_server(site, name)
        for name in workers:
            self.grid.add_worker_at(site, name)
        return {*servers, *workers}

    def coordinators(self):
        return [cluster["coordinator"] for cluster in self.grid.topology()["clusters"]]

    def status(self, job):
        return json.loads(self.skep("status", job, "--json"))

    def post_steps(self, items):
        script = self.folder / "steps"
        script.write_text(STEPS.format(folder=self.folder))
        script.chmod(0o755)
        command = ("--range", f"1..{items}", "--send", script, "--", "./steps", "{}")
        job = self.skep("run", "--detach", *command).strip()
        record = json.loads(self.skep("tuple", "rd", "--space", "skep.jobs", "job", job, "_"))
        template = ("--space", f"skep.job.{record[2]['run']['uid']}", "checkpoint", "_", "_")

        def saved_at_root():
            # "Mwo" is the line "3" in base 64.
            return self.skep("tuple", "list", *template).count('"Mwo"') == items

        wait_until("each task's third step has reached the result-space", saved_at_root)
        return job

    def expect_steps(self, job, items):
        (self.folder / "go").touch()
        lines = (line for item in range(1, items + 1) for line in range(item, 5001))
        self.assertTrue(self.skep("result", job) == "".join(f"{line}\n" for line in lines))
        self.assertEqual(self.status(job)["tasks"], {"total": items, "done": items, "failed": 0})
        for item in range(1, items + 1):
            steps = (self.folder / f"steps-{item}").read_text().split()
            self.assertEqual([steps.count(step) for step in "123"], [1, 1, 1])

    def test_three_sites_become_three_clusters_and_one_lan_stays_one(self):
        home = {ROOT, *self.add_site("home", ["shelf"], ["desk"])}
        self.grid.await_clusters(home)
        self.assertEqual(self.coordinators(), [None])

        office = self.add_site("office", ["nas"], ["tower", "laptop"])
        aunt = self.add_site("aunt", ["attic"], ["pi"])
        self.grid.await_clusters(home, office, aunt)
        self.assertCountEqual(self.coordinators(), [None, "nas", "attic"])
        delays = self.grid.topology()["delays"]
        self.assertGreater(delays["pi"]["nas"], 45)

        signal = np.random.default_rng(1).standard_normal(1 << 17)
        np.save(self.folder / "in.npy", signal)
        self.skep("fft", self.folder / "in.npy", "--tasks", "16", "-o", self.folder / "out.npy")
        np.testing.assert_allclose(np.load(self.folder / "out.npy"), np.fft.fft(signal), atol=1e-8)

    def test_an_input_that_four_workers_need_crosses_the_slow_link_once(self):
        office = self.add_site("office", ["nas"], ["a", "b", "c", "d"])
        self.grid.await_clusters({ROOT}, office)
        size = 32 << 20
        (self.folder / "model").write_bytes(os.urandom(size))

        def link_is_quiet():
            before = self.network.bytes_into("office")
            self.grid.root.run("tuple", "rd", "nothing", "--timeout", "4s")
            return self.network.bytes_into("office") - before < size / 100

        wait_until("the devices have measured their links", link_is_quiet)
        before = self.network.bytes_into("office")
        # No task ends until four have begun, so each worker needs the input.
        meet = f"touch {self.folder}/at-{{}}; until [ $(ls {self.folder}/at-* | wc -l) = 4 ]"
        command = f"{meet}; do sleep 0.1; done; wc -c < model"
        send = ("--send", self.folder / "model", "--shell", "--", command)
        self.assertEqual(self.skep("run", "--range", "1..4", *send), f"{size}\n" * 4)
        crossed = self.network.bytes_into("office") - before
        print(f"{crossed / size:.3f} times the input's size crossed the link")
        self.assertGreater(crossed, size)
        self.assertLess(crossed, 1.2 * size)

    def test_a_killed_coordinator_is_replaced_and_its_tasks_go_on_or_resume(self):
        office = self.add_site("office", ["nas", "tower"], ["a", "b"])
        self.grid.await_clusters({ROOT}, office)
        first = self.coordinators()[1]
        job = self.post_steps(2)
        self.grid.kill(first)
        self.grid.kill("b")
        self.grid.await_clusters({ROOT}, office - {first, "b"})
        self.assertEqual(self.coordinators(), [None, *({"nas", "tower"} - {first})])
        self.expect_steps(job, 2)

    def test_a_coordinator_that_returns_from_a_partition_stays_deposed(self):
        office = self.add_site("office", ["nas", "tower"], ["a", "b"])
        self.grid.await_clusters({ROOT}, office)
        before = self.grid.topology()["clusters"][1]
        cut_off = self.grid.hosts[before["coordinator"]]
        job = self.post_steps(2)
        others = [each for each in self.grid.hosts.values() if each != cut_off]
        self.network.isolate(cut_off, others)
        self.grid.await_clusters({ROOT}, office - {before["coordinator"]})
        self.network.heal(cut_off)
        self.grid.await_clusters({ROOT}, office)

        after = self.grid.topology()["clusters"][1]
        self.assertEqual(after["coordinator"], before["alternates"][0])
        self.assertGreater(after["appointment"], before["appointment"])
        self.expect_steps(job, 2)

    def test_a_worker_that_can_reach_only_a_neighbouring_server_still_works(self):
        office = self.add_site("office", ["nas"], ["laptop"])
        self.grid.await_clusters({ROOT}, office)
        self.grid.kill("laptop")
        self.network.isolate(self.grid.hosts["laptop"], [self.grid.hosts[ROOT]])
        self.grid.start("laptop", "work", "--allow-commands")
        self.assertEqual(self.skep("factor", "91"), "91: 7 13\n")
        route = {"from": "laptop", "to": ROOT, "via": ["nas"]}
        wait_until("the route is known", lambda: route in self.grid.topology()["routes"])

        # Its own commands go the same way, with their blobs.
        data = os.urandom(4 << 20)
        (self.folder / "data").write_bytes(data)
        command = ("run", "--send", self.folder / "data", "--", "cksum", "data")
        expected = subprocess.check_output(["cksum", "data"], cwd=self.folder, text=True)
        self.assertEqual(self.grid.device("laptop").output(*command), expected)

        self.skep("revoke", "laptop")
        self.assertEqual(self.grid.device("laptop").run("jobs").returncode, 3)


if __name__ == "__main__":
    if obstacle := why_unavailable():
        print(f"skipped: {obstacle}")
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)
