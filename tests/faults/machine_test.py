"""Skep as a guest on its owner's machine."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from bench.grid import Device
from tests.faults.rig import SKEP, FaultTest, eventually

SLOW_NAMES = {"LD_PRELOAD": os.environ["SKEP_NAMES_LIBRARY"]}


class Machine(FaultTest):
    def fake_sysfs(self, folder, **files):
        for name, text in files.items():
            self.write(f"sys/{folder}/{name}", text)
        self.enterContext(mock.patch.dict(os.environ, SKEP_SYSFS=str(self.folder / "sys")))

    @unittest.skipUnless(Path("/proc/self/autogroup").exists(), "sessions are not scheduled apart")
    def test_tasks_give_way_to_other_sessions_and_their_device_does_not(self):
        ours = Path("/proc/self/autogroup").read_text()
        with mock.patch.dict(os.environ, SKEP_KEEP_PRIORITY=""):
            self.serve(1)
        self.shell("until grep -q 'nice 19' /proc/self/autogroup; do sleep 0.05; done")
        self.assertEqual(Path(f"/proc/{self.grid.pids['server']}/autogroup").read_text(), ours)

    def test_a_service_gives_way_and_outlives_a_task_that_runs_out_of_memory(self):
        self.write("bin/systemctl", "#!/bin/sh\necho running\n", 0o755)
        self.write("bin/loginctl", "#!/bin/sh\necho yes\n", 0o755)
        surroundings = {"PATH": str(self.folder / "bin"), "XDG_CONFIG_HOME": str(self.folder)}
        self.skep("service", "install", "serve", "--listen", self.address, environment=surroundings)
        unit = (self.folder / "systemd/user/skep-serve.service").read_text()
        self.assertIn("\nOOMPolicy=continue\n", unit)
        self.assertIn("\nCPUWeight=", unit)

    def test_a_task_is_the_first_to_be_killed_for_memory_and_gets_a_strike(self):
        self.serve(1)
        self.assertEqual(self.shell("cat /proc/self/oom_score_adj").stdout, "1000\n")
        self.assertIn("failed 3 times", self.shell("kill -9 $$", code=1).stderr)

    def test_a_low_battery_that_discharges_on_a_weak_charger_is_spared(self):
        self.fake_sysfs("class/power_supply/AC", type="Mains", online="1")
        self.fake_sysfs(
            "class/power_supply/BAT0", type="Battery", status="Discharging", capacity="3"
        )
        self.serve(1)
        self.assertIn("battery is low", self.devices()["server"]["paused"] or "")
        self.fake_sysfs("class/power_supply/BAT0", capacity="80")
        self.assertEqual(self.shell("echo charged").stdout, "charged\n")

    def start_worker_with_addresses(self, *addresses):
        self.skep("join", self.grid.invite(), "--name", "pi", on="pi")
        path = self.home("pi") / "grid.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "addresses": addresses}))
        with mock.patch.dict(os.environ, SLOW_NAMES):
            self.grid.start("pi", "work")
        eventually("it is online", lambda: self.devices()["pi"]["online"])

    def test_a_name_server_that_never_answers_holds_up_no_other_address(self):
        self.serve()
        self.start_worker_with_addresses("silent.test:7537", self.address)

    def test_a_name_that_has_only_an_ipv6_address_is_reached(self):
        if "lo" not in Path("/proc/net/if_inet6").read_text():
            self.skipTest("there is no IPv6")
        self.grid.serve(0, listen="[::1]:0")
        self.start_worker_with_addresses("six.test:" + self.grid.address().rpartition(":")[2])

    def test_scratch_files_are_on_disk(self):
        surroundings = Device(SKEP, self.home()).environment
        surroundings.pop("TMPDIR", None)
        place = subprocess.check_output(
            [SKEP, "run", "--", "pwd"], env=surroundings, stdin=subprocess.DEVNULL
        )
        self.assertTrue(place.startswith(b"/var/tmp/"), place)

    def test_an_amd_processors_true_temperature_is_read(self):
        labels = {"temp1_label": "Tctl", "temp2_label": "Tdie"}
        self.fake_sysfs(
            "class/hwmon/hwmon0", name="k10temp", temp1_input="87000", temp2_input="60000", **labels
        )
        self.serve(1)
        self.assertEqual(self.devices()["server"]["temperature"], 60)


if __name__ == "__main__":
    unittest.main()
