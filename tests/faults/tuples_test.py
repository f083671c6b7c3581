"""No tuple is lost, written twice or kept too long, and no job mixes two builds of a kind."""

import json
import os
import shutil
import signal
import socket
import struct
import time
import unittest
from pathlib import Path
from urllib.parse import urlsplit

from tests.faults.rig import FaultTest, eventually
from tests.web.rig import Api

KERNELS = Path(os.environ["SKEP_SUM_KERNELS"])


class Kinds(FaultTest):
    def install(self, term, name):
        (self.folder / name).unlink(missing_ok=True)
        return str(shutil.copy(KERNELS / f"sum_of_{term}", self.folder / name))

    def test_a_job_runs_on_one_build_and_its_status_names_the_devices_with_another(self):
        self.serve()
        os.utime(self.install(1, "old"), (1e9, 1e9))
        self.add_workers("old", options=("--kernel", str(self.folder / "old")))
        self.add_workers("new", "twin", options=("--kernel", self.install(100, "new")))
        self.assertEqual(self.skep("submit", "sum", "--id", "mixed").stdout, "2000\n")
        status = self.status("mixed")
        self.assertEqual({device["name"] for device in status["devices"]}, {"new", "twin"})
        self.assertEqual([device["name"] for device in status["excluded"]], ["old"])
        self.assertIn("another build", status["excluded"][0]["reason"])

    def test_the_next_job_uses_a_program_that_has_just_been_rebuilt(self):
        self.serve()
        self.add_workers("pi", options=("--kernel", self.install(1, "sum")))
        self.assertEqual(self.skep("submit", "sum", "tasks=2").stdout, "2\n")
        self.install(100, "sum")
        self.assertEqual(self.skep("submit", "sum", "tasks=2").stdout, "200\n")

    def install_library(self, term, folder):
        library = self.folder / folder / "libterm.so"
        library.unlink(missing_ok=True)
        return self.write(library, (KERNELS / f"term_{term}/libterm.so").read_bytes())

    def test_a_programs_own_libraries_are_part_of_its_build(self):
        self.serve()
        for name, term in {"old": 1, "new": 100}.items():
            library = self.install_library(term, name)
            program = self.install("library", f"{name}/sum")
            os.utime(program, (1e9, 1e9))
            os.utime(library, (1e9 + term, 1e9 + term))
            self.add_workers(name, options=("--kernel", program))
        self.assertEqual(self.skep("submit", "sum").stdout, "2000\n")
        self.assertEqual(self.skep("submit", "sum", "tasks=2", "--on", "old").stdout, "2\n")
        self.install_library(100, "old")
        self.assertEqual(self.skep("submit", "sum", "tasks=2", "--on", "old").stdout, "200\n")

    def test_a_job_whose_build_is_gone_fails_and_says_so(self):
        self.serve()
        self.add_workers("pi", options=("--kernel", self.install(1, "sum")))
        job = self.start("submit", "sum", "tasks=100000", "--id", "long")
        eventually("it has begun", lambda: '"name":"pi"' in self.skep("jobs", "--json").stdout)
        self.install(100, "sum")
        self.assertIn("rebuilt", self.finish(job, 1).stderr)


class Tuples(FaultTest):
    def serve_api(self):
        self.grid.serve(0)
        token = self.skep("invite", "--token", "script").stdout.strip()
        return Api(urlsplit(self.grid.page_url()).port, token)

    def count(self):
        return int(self.skep("tuple", "count").stdout)

    def ask_to_take(self, api):
        body = json.dumps({"template": ["milk", {"$type": "any"}]}).encode()
        link = api.begin("POST", "tuples/in", f"Content-Length: {len(body)}")
        link.sendall(body)
        return link

    def test_a_tuple_stays_if_the_caller_of_in_has_gone_or_is_cut_off(self):
        api = self.serve_api()
        api.ok("POST", "tuples/out", {"tuple": ["milk", "x" * 200_000]})
        server = self.grid.process("server")
        for _ in range(3):
            server.send_signal(signal.SIGSTOP)
            self.ask_to_take(api).close()
            server.send_signal(signal.SIGCONT)
            with self.ask_to_take(api) as link:
                link.recv(100)
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            eventually("the tuple is back", lambda: self.count() == 1)
        taken = api.ok("POST", "tuples/in", {"template": [], "timeout": "60s"})
        self.assertEqual(len(taken["tuple"][1]), 200_000)
        self.assertEqual(
            api.ok("POST", "tuples/in", {"template": [], "timeout": "1s"}), {"tuple": None}
        )

    def test_a_request_with_an_idempotency_key_has_no_second_effect(self):
        api = self.serve_api()

        def twice(route, body, key):
            return [api("POST", route, body, {"Idempotency-Key": key}) for _ in range(2)]

        for litres in (1, 2):
            twice("tuples/out", {"tuple": ["milk", litres]}, f"out {litres}")
        self.assertEqual(self.count(), 2)
        taken = twice("tuples/in", {"template": []}, "in")
        self.assertEqual([reply.json["tuple"] for reply in taken], [["milk", 1]] * 2)
        self.assertEqual(self.count(), 1)
        self.assertEqual(twice("tuples/out", {"tuple": ["eggs"]}, "in")[0].error, (409, "conflict"))
        posted = twice("jobs", {"kind": "factor", "numbers": ["15"]}, "job")
        self.assertEqual([reply.status for reply in posted], [201, 200])

    def test_a_tuple_whose_command_fails_waits_while_the_others_are_served(self):
        self.serve()
        self.skep("tuple", "out", "-", stdin='["print","bad"]\n["print","good"]\n')
        claim = ("tuple", "claim", "print", "_", "--timeout", "0", "--", "grep", "good")
        self.skep(*claim, code=4)
        # A busy machine may take longer to start the next than the first rest lasts.
        eventually("the good one is served", lambda: self.skep(*claim, code=None).returncode == 0)
        self.skep("tuple", "claim", "other", "--timeout", "0", "--", "true", code=1)
        self.skep("tuple", "claim", "print", "bad", "--", "true")

    def test_a_watch_says_when_it_may_have_missed_a_tuple(self):
        self.serve()
        self.skep("tuple", "out", "first")
        watch = self.start("tuple", "watch", "_")
        self.assertEqual(watch.stdout.readline(), '["first"]\n')
        watch.send_signal(signal.SIGSTOP)
        self.grid.kill("server")
        self.serve()
        for words in (("out", "missed"), ("in", "missed"), ("out", "last")):
            self.skep("tuple", *words)
        watch.send_signal(signal.SIGCONT)
        self.assertEqual(watch.stdout.readline(), '["last"]\n')
        watch.terminate()
        self.assertIn("gap", self.finish(watch, None).stderr)

    def test_killing_an_idle_server_does_not_renew_a_tuples_life(self):
        self.serve()
        self.skep("tuple", "out", "brief", "--ttl", "8s")
        # No life of the server is as long as the tuple's, but together they are.
        for _ in range(4):
            time.sleep(4)
            self.grid.kill("server")
            self.serve()
        self.assertEqual(self.count(), 0)


if __name__ == "__main__":
    unittest.main()
