"""Backups, retention, and what a server does with a home that it should not use."""

import contextlib
import json
import os
import signal
import sqlite3
import ssl
import tempfile
import threading
import unittest
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from bench.grid import Device, Grid
from bench.sites import wait_until

SKEP = Path(os.environ["SKEP_PROGRAM"])


class Homes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.backup = self.folder / "a backup.zip"
        self.grid = self.enterContext(Grid(SKEP))
        self.skep = self.grid.root.output
        self.home = self.grid.root.home

    def expect_refusal(self, device, code, words, *arguments):
        ended = device.run(*arguments)
        self.assertEqual(ended.returncode, code, ended.stderr)
        self.assertIn(words, ended.stderr)

    def certificate(self, grid):
        page = urlsplit(grid.page_url())
        return ssl.get_server_certificate((page.hostname, page.port))

    def test_a_live_servers_backup_brings_jobs_answers_tuples_and_pairings_to_another_machine(self):
        self.grid.serve(slots=0)
        self.grid.add_worker("laptop", "--allow-commands")
        client = self.grid.join_client()
        answer = client.output("run", "--id", "finished", "--", "seq", "100000")
        (self.folder / "input").write_text(answer)
        gate = (
            f"touch {self.folder}/started; "
            f"until [ -e {self.folder}/go ]; do sleep 0.05; done; wc -l <input"
        )
        client.output(
            "run",
            "--detach",
            "--id",
            "running",
            "--send",
            self.folder / "input",
            "--shell",
            "--",
            gate,
        )
        wait_until("the task has started", (self.folder / "started").exists)
        self.grid.invite()
        certificate = self.certificate(self.grid)

        written, stop = [], threading.Event()

        def keep_writing():
            while not stop.is_set():
                client.output("tuple", "out", "n", str(len(written)))
                written.append(len(written))

        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            wait_until("some are written", lambda: len(written) > 5)
            acknowledged = len(written)
            self.skep("backup", self.backup)
        finally:
            stop.set()
            writer.join()
        self.assertEqual(self.backup.stat().st_mode & 0o777, 0o600)
        self.assertEqual([path.name for path in self.folder.glob("skep-*")], [])
        self.grid.kill("server")

        with Grid(SKEP) as other:
            other.root.output("restore", self.backup)
            other.serve(slots=0)
            for device in (client, self.grid.device("laptop")):
                device.output("join", "--address", other.address())
            (self.folder / "go").touch()
            self.assertEqual(client.output("result", "running"), "100000\n")
            self.assertTrue(client.output("result", "finished") == answer)
            numbers = [
                json.loads(line)[1] for line in client.output("tuple", "list", "n", "_").split()
            ]
            self.assertEqual(numbers, list(range(max(acknowledged, len(numbers)))))
            self.assertEqual(self.certificate(other), certificate)
            # Only the two that were used are remembered.
            invitations = ("--space", "skep.members", "invited", "_", "_")
            self.assertEqual(client.output("tuple", "count", *invitations), "2\n")
            self.grid.kill("laptop")

    def test_a_restore_needs_an_empty_home_and_a_sound_backup(self):
        self.grid.serve(1, "--allow-commands")
        self.skep("run", "--", "seq", "100000")
        self.grid.kill("server")
        self.skep("backup", self.backup)
        fresh = Device(SKEP, self.folder / "fresh")
        self.expect_refusal(self.grid.root, 2, "not empty", "restore", self.backup)
        self.expect_refusal(self.grid.root, 2, "within the home", "backup", self.home / "space.db")
        self.expect_refusal(fresh, 2, "not a server's home", "backup", self.folder / "other")

        sound = self.backup.read_bytes()
        with zipfile.ZipFile(self.backup) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}

        def repacked(changed):
            with zipfile.ZipFile(self.folder / "repacked", "w") as archive:
                for name, data in changed.items():
                    archive.writestr(name, data)
            return (self.folder / "repacked").read_bytes()

        for words, data in (
            ("cut short", sound[:-100]),
            ("damaged", sound.replace(b"\n54321\n", b"\n54320\n")),
            (
                "damaged",
                repacked(
                    {**members, "space.db": members["space.db"].replace(b"skep.jobs", b"skep.jabs")}
                ),
            ),
            (
                "upgrade",
                repacked({**members, "skep-backup.json": '{"version": 2, "release": "9.0"}'}),
            ),
            ("not a backup", repacked({**members, "../../outside": ""})),
            (
                "not a backup",
                repacked({name: data for name, data in members.items() if "blobs" not in name}),
            ),
            ("not a backup", repacked({"photo.jpg": ""})),
        ):
            with self.subTest(words):
                (self.folder / "bad").write_bytes(data)
                self.expect_refusal(fresh, 2, words, "restore", self.folder / "bad")
                self.assertEqual([path.name for path in fresh.home.iterdir()], ["device.lock"])
        self.assertFalse((self.folder / "outside").exists())
        self.assertIn("restored 1 job", fresh.run("restore", self.backup).stderr)

    def test_a_restore_that_was_killed_half_way_is_not_served_and_can_be_repeated(self):
        self.grid.serve(slots=0)
        self.skep("tuple", "out", "kept")
        self.grid.kill("server")
        self.skep("backup", self.backup)
        (self.home / "restoring").mkdir()
        for name in ("device.key", "grid.json"):
            (self.home / name).rename(self.home / "restoring" / name)
        serve = ("serve", "--listen", "127.0.0.1:0", "--web", "off")
        self.expect_refusal(self.grid.root, 2, "was cut short", *serve)
        self.skep("restore", self.backup)
        self.grid.serve(slots=0)
        self.assertEqual(self.skep("tuple", "rd", "_").strip(), '["kept"]')

    def test_a_second_server_and_a_damaged_missing_or_newer_database_are_refused_untouched(self):
        self.grid.serve(slots=0)
        self.skep("tuple", "out", "honey")
        serve = ("serve", "--listen", "127.0.0.1:0")
        self.expect_refusal(self.grid.root, 2, "already running", *serve)
        self.assertEqual(self.skep("tuple", "count", "honey"), "1\n")
        self.grid.process("server").send_signal(signal.SIGTERM)
        self.grid.process("server").wait()

        database = self.home / "space.db"
        sound = database.read_bytes()
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA user_version = 2")
        for words, data in (
            ("upgrade Skep", database.read_bytes()),
            ("damaged", sound.replace(b"honey", b"money")),
            ("damaged", sound[:4096] + bytes(len(sound) - 4096)),
            ("damaged", b""),
        ):
            with self.subTest(words):
                database.write_bytes(data)
                self.expect_refusal(self.grid.root, 1, words, *serve)
                self.assertTrue(database.read_bytes() == data)
        database.unlink()
        self.expect_refusal(self.grid.root, 1, "missing", *serve)
        database.write_bytes(sound)
        self.grid.serve(slots=0)
        self.assertEqual(self.skep("tuple", "count", "honey"), "1\n")

    def test_keys_and_data_are_readable_only_by_their_owner_whatever_the_umask(self):
        self.addCleanup(os.umask, os.umask(0))
        self.home.mkdir()
        self.grid.serve(1, "--allow-commands")
        self.grid.add_worker("laptop", "--allow-commands")
        client = self.grid.join_client()
        for device in ("server", "laptop"):
            client.output("run", "--on", device, "--", "seq", "100000")
        self.skep("pause")
        self.skep("backup", self.backup)
        restored = Device(SKEP, self.folder / "restored")
        restored.output("restore", self.backup)
        homes = (self.grid.device("laptop").home, client.home, restored.home)
        # All else lies within these.
        paths = [
            self.backup,
            *homes,
            *(path for home in (self.home, *homes) for path in home.iterdir()),
        ]
        self.assertIn(self.home / "space.db-wal", paths)
        self.assertEqual([path for path in paths if path.stat().st_mode & 0o077], [])

    def test_an_old_answer_goes_with_its_blobs_when_its_time_is_up(self):
        self.grid.serve(1, "--allow-commands")
        self.skep("factor", "91", "--id", "kept")
        self.skep("run", "--detach", "--id", "brief", "--keep", "1s", "--", "seq", "100000")
        wait_until("it has gone", lambda: self.grid.root.run("status", "brief").returncode == 2)
        wait_until(
            "its blob has gone",
            lambda: not any(path.is_file() for path in (self.home / "blobs").rglob("*")),
        )
        self.assertEqual(self.skep("result", "kept"), "91: 7 13\n")
        self.expect_refusal(self.grid.root, 2, "at least a second", "factor", "6", "--keep", "0")


if __name__ == "__main__":
    unittest.main(verbosity=2)
