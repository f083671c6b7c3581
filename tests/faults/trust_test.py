"""Who stays in a grid, and what each may do there."""

import os
import shutil
import ssl
import subprocess
import unittest
from unittest import mock
from urllib.parse import urlsplit

from examples.client import pair
from tests.faults.rig import SKEP, FaultTest, eventually, files_in
from tests.web.rig import Api

# Slurm's three programs, for one node that is this machine.
SLURM = {
    "sbatch": """
for word; do case $word in --job-name=*) name=${word#*=};; esac; done
cat >"$MARKS/$name.sh"
sh "$MARKS/$name.sh" </dev/null >/dev/null 2>&1 &
echo "$! $name" >>"$MARKS/queue"
echo $!""",
    "squeue": """
while read -r id name; do ! kill -0 "$id" 2>&- || echo "$id RUNNING $name"
done <"$MARKS/queue" """,
    "scancel": 'for id; do :; done; kill "$id"',
}


class Trust(FaultTest):
    def join(self, name, inviter, *options):
        code = self.skep("invite", *options, on=inviter).stdout.strip()
        self.skep("join", code, "--name", name, on=name)

    def test_revoking_a_device_revokes_those_that_it_invited_and_lists_them(self):
        self.serve()
        for name, inviter in {"stolen": "server", "child": "stolen", "grandchild": "child"}.items():
            self.join(name, inviter)
        self.join("bystander", "server")
        self.skep("invite", "--token", "script", on="child")
        self.assertIn("child, grandchild, script", self.skep("revoke", "stolen").stderr)
        self.assertEqual(set(self.devices()), {"server", "bystander"})
        self.assertIn("revoked", self.skep("jobs", on="grandchild", code=3).stderr)

    def test_a_restore_does_not_bring_back_the_devices_that_were_revoked_since(self):
        self.serve()
        self.add_workers("pi")
        for name, inviter in {"stolen": "server", "kept": "stolen"}.items():
            self.join(name, inviter)
        self.skep("invite", "--token", "script")
        self.grid.start("shelf", "serve", self.grid.invite(), "--listen", "127.0.0.1:0")
        self.grid.address("shelf")
        self.skep("backup", "saved.zip")
        for name in ("stolen", "script", "shelf"):
            self.skep("revoke", name, "--keep-invited")
        noted = self.home("pi") / "revoked.json"
        eventually("it is noted", lambda: noted.exists() and noted.read_text().count(",") == 2)
        for name in ("server", "pi"):
            self.grid.kill(name)
        shutil.rmtree(self.home())
        self.skep("restore", "saved.zip")
        self.serve()
        self.grid.start("pi", "work")
        eventually("they are gone", lambda: set(self.devices()) == {"server", "pi", "kept"})
        self.assertIn("revoked", self.skep("jobs", on="stolen", code=3).stderr)

    def test_keep_invited_keeps_them_and_so_does_leaving(self):
        self.serve()
        for name, inviter in {"old": "server", "kept": "old", "last": "kept"}.items():
            self.join(name, inviter)
        self.skep("revoke", "old", "--keep-invited")
        self.skep("leave", on="kept")
        self.assertEqual(set(self.devices()), {"server", "last"})
        # Another device of the same name has invited nobody.
        shutil.rmtree(self.home("kept"))
        self.join("kept", "server")
        self.skep("revoke", "kept")
        self.assertEqual(set(self.devices()), {"server", "last"})

    def test_pairing_again_from_the_same_browser_replaces_its_entry(self):
        self.grid.serve(0)
        browser = Api(urlsplit(self.grid.page_url()).port)
        cookies = [""]
        for nonce in ("a" * 16, "b" * 16):
            secret = self.skep("invite", "--phone").stdout.strip().partition("#")[2]
            body = {"secret": secret, "nonce": nonce, "name": "phone"}
            reply = browser("POST", "pair", body, {"Cookie": cookies[-1]})
            cookies.append(reply.fields["Set-Cookie"].split(";")[0])
        self.assertEqual(set(self.devices()), {"server", "phone"})
        self.skep("revoke", "phone")
        for cookie in cookies:
            self.assertEqual(browser("GET", "session", fields={"Cookie": cookie}).status, 401)

    def start_pilots(self, program=SKEP):
        for name, script in SLURM.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)
        (self.marks / "queue").touch()
        path = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        words = ("pilots", "slurm", "--max", "1", "--interval", "1s", "--allow-commands")
        keeper = subprocess.Popen(
            [program, *words],
            env={**self.grid.device("login").environment, "PATH": path, "MARKS": str(self.marks)},
        )
        self.addCleanup(keeper.wait)
        self.addCleanup(keeper.terminate)
        eventually("it has started", (self.home("login") / "pilots").exists)

    def test_a_pilots_key_can_only_do_the_tasks_that_it_is_given(self):
        self.serve()
        self.join("login", "server")
        self.start_pilots()
        self.write("data", "x" * 100_000)
        script = (
            f'echo 1 >"$SKEP_CHECKPOINT"; touch {self.marks}/begun; {self.gate("go")}; cp {{}} copy'
        )
        job = self.start("run", "--each", "data", "-o", "out", "--shell", "--", script)
        self.await_mark("begun")
        (key,) = (self.home("login") / "pilots").iterdir()
        shutil.copytree(key, self.home("administrator"))
        self.skep("tuple", "out", "secret")
        for words in (
            ("invite",),
            ("invite", "--token", "mine"),
            ("revoke", "login"),
            ("run", "--detach", "--", "true"),
            ("jobs",),
            ("tuple", "rd", "secret"),
        ):
            self.assertIn("pilot", self.skep(*words, on="administrator", code=3).stderr)
        (self.marks / "go").touch()
        self.finish(job)
        self.assertEqual(files_in(self.folder / "out"), {"copy": "x" * 100_000})
        self.assertEqual(self.skep("factor", "8051").stdout, "8051: 83 97\n")

    def test_a_login_node_can_be_given_a_key_that_only_launches_pilots(self):
        self.serve()
        self.join("other", "server")
        self.join("login", "server", "--pilots")
        for words in (("invite",), ("revoke", "other"), ("run", "--detach", "--", "true")):
            self.assertIn("pilot", self.skep(*words, on="login", code=3).stderr)
        self.start_pilots()
        self.assertEqual(self.shell("echo borrowed").stdout, "borrowed\n")
        subprocess.run(["kill", (self.marks / "queue").read_text().split()[0]], check=True)
        eventually(
            "the pilot is revoked", lambda: set(self.devices()) == {"server", "other", "login"}
        )

    def test_pilots_run_the_program_that_has_replaced_their_keepers(self):
        self.serve()
        self.join("login", "server")
        program = self.folder / "skep"
        shutil.copy(SKEP, program)
        self.start_pilots(program)
        program.unlink()
        program.symlink_to(SKEP)
        self.assertEqual(self.shell("echo upgraded").stdout, "upgraded\n")

    def test_the_certificate_has_the_names_that_invitations_give(self):
        self.grid.serve(0)
        port = urlsplit(self.grid.page_url()).port
        for host, entry in {
            "hive.test": "DNS:hive.test",
            "192.0.2.7": "IP Address:192.0.2.7",
        }.items():
            advice = self.skep("invite", "--phone", "--address", host).stderr
            shown = ssl.get_server_certificate(("127.0.0.1", port))
            self.assertEqual(shown, (self.home() / "web.crt").read_text())
            read = [
                "openssl",
                "x509",
                "-noout",
                "-ext",
                "subjectAltName",
                "-fingerprint",
                "-sha256",
            ]
            text = subprocess.check_output(read, input=shown, text=True)
            self.assertIn(entry, text)
            self.assertIn(text.partition("Fingerprint=")[2].split()[0], advice)

    def test_a_device_of_an_older_release_is_told_to_upgrade(self):
        self.serve()
        with mock.patch("builtins.print"):
            session = pair(self.grid.invite())
        self.addCleanup(session.close)
        with self.assertRaisesRegex(SystemExit, "upgrade all devices together"):
            session.call("claim", spaces=["skep.tickets"], timeout=0)


if __name__ == "__main__":
    unittest.main()
