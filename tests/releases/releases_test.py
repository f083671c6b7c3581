"""What each release stored and said, which every later one must still understand."""

import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import msgpack

from bench.grid import Grid
from examples.client import pair
from tests.releases import kernel, recordings

SKEP = Path(os.environ["SKEP_PROGRAM"])
RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
# Their kernel programs do not say which build they are.
NEEDS_REBUILDING = ("0.1.0",)
os.environ["SKEP_TEST_GO"] = "1"


class Releases(unittest.TestCase):
    def each(self, check):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            with self.subTest(release.name), Grid(SKEP) as grid:
                check(release, grid)

    def expect_its_data(self, release, grid):
        for name in ("laptop", "client"):
            shutil.copytree(release / "homes" / name, grid.device(name).home)

        grid.device("laptop").output("join", "--address", grid.address())
        self.assertIn(
            "revoked", grid.device("client").run("join", "--address", grid.address()).stderr
        )
        grid.start("laptop", "work", "--allow-commands")
        for command, code, stdout in json.loads((release / "homes.json").read_text())["commands"]:
            ended = grid.root.run(*command)
            self.assertEqual((ended.returncode, ended.stdout), (code, stdout), ended.stderr)
        halfway = json.loads(grid.device("laptop").output("status", "halfway", "--json"))
        self.assertEqual(halfway["devices"], [{"name": "laptop", "tasks": 4}])

    def test_a_released_home_opens_whole_and_its_jobs_and_invitations_go_on(self):
        def check(release, grid):
            facts = json.loads((release / "homes.json").read_text())
            shutil.copytree(release / "homes/server", grid.root.home)
            grid.serve(0, listen=facts["address"])
            self.expect_its_data(release, grid)
            grid.device("newcomer").output("join", facts["invitation"], "--name", "newcomer")

        self.each(check)

    def test_a_released_backup_is_restored_whole(self):
        def check(release, grid):
            grid.root.output("restore", release / "backup.zip")
            grid.serve(0)
            self.expect_its_data(release, grid)

        self.each(check)

    def test_a_released_clients_requests_get_the_replies_that_they_got(self):
        def check(release, grid):
            grid.serve(0)
            session, ids = pair(grid.invite()), {}
            for exchange in recordings.read(release / "conversation.hex"):
                request, reply = map(msgpack.unpackb, exchange)
                session.send(*recordings.with_ids(request, ids))
                self.assertTrue(session.socket.poll(60_000), request)
                recordings.require_within(reply, msgpack.unpackb(session.socket.recv())[:2], ids)
            session.close()

        self.each(check)

    def test_a_kernel_program_of_a_release_works_or_is_told_to_be_rebuilt(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

        def check(release, grid):
            for name, (argument, answer) in json.loads(
                (release / "kernels.json").read_text()
            ).items():
                program = kernel.install(folder, release / f"{name}.hex")
                submit = ("submit", "empty", argument, "--kernel", program)
                ended = grid.device("alone").run(*submit)
                if release.name in NEEDS_REBUILDING:
                    self.assertEqual(ended.returncode, 2)
                    self.assertIn("build it again", ended.stderr)
                else:
                    self.assertEqual(ended.stdout, answer)

        self.each(check)


if __name__ == "__main__":
    unittest.main()
