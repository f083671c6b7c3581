"""Jobs, events and metrics."""

import io
import json
import re
import subprocess
import unittest
import zipfile
from urllib.parse import urlsplit

import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from rig import SOURCE, Api, WebTest

from bench.sites import wait_until


def events_on(link):
    with link, link.makefile() as stream:
        for line in stream:
            if line.startswith("event: "):
                yield line.split()[1], json.loads(next(stream).removeprefix("data: "))


class Jobs(WebTest):
    def listed(self, query=""):
        return [(job["id"], job["state"]) for job in self.api.ok("GET", f"jobs?{query}")["jobs"]]

    def test_posting_again_under_an_id_makes_one_job(self):
        job = {"kind": "factor", "id": "f", "numbers": ["2^128+1", 12]}
        self.assertEqual([self.api("POST", "jobs", job).status for _ in "ab"], [201, 200])
        self.assertEqual(self.api("POST", "jobs", {**job, "numbers": [1]}).status, 400)
        self.assertEqual(self.api.ok("GET", "jobs/f?wait=100")["state"], "done")
        self.assertEqual(self.listed(), [("f", "done")])
        first = self.api.ok("GET", "jobs/f/preview")["preview"]["lines"][0]
        self.assertEqual(first["primes"], ["59649589127497217", "5704689200685129054721"])
        self.assertEqual(
            self.api.ok("GET", "jobs/f/files/answer").decode(), self.skep("result", "f")
        )

    def test_bad_input_is_refused_with_its_cause_and_makes_no_job(self):
        ragged = self.api.upload(b"1,2\n3,4\n5\n", "my table.csv")
        for job, said in [
            ({"kind": "sort"}, "factor, fft"),
            ({}, "needs a kind"),
            ({"kind": "factor"}, "no numbers"),
            ({"kind": "factor", "numbers": ["12", "twelve"]}, "twelve"),
            ({"kind": "factor", "number": ["12"]}, "'number' has no meaning"),
            ({"kind": "factor", "numbers": [2**70]}, "as text"),
            ({"kind": "factor", "numbers": [6], "priority": "high"}, "priority"),
            ({"kind": "factor", "numbers": [6], "on": ["nobody"]}, "nobody"),
            ({"kind": "factor", "numbers": [6], "on": ["script"]}, "only posts"),
            ({"kind": "matmul", "inputs": [ragged]}, "two inputs"),
            ({"kind": "matmul", "inputs": [ragged, ragged]}, "my table.csv, line 3"),
            ({"kind": "run"}, "command"),
        ]:
            reply = self.api("POST", "jobs", job)
            self.assertEqual(reply.error, (400, "bad_input"), job)
            self.assertIn(said, reply.message)
            self.assertNotIn(str(self.grid.root.home), reply.message)
        self.assertEqual(self.listed(), [])

    def test_a_users_own_kind_is_posted_and_downloaded(self):
        self.restart("--kernel", str(self.grid.root.program.parents[1] / "examples/sample_sort"))
        job = self.api.run(kind="sort", args={"processes": 2}, inputs=[self.api.upload(b"3 1 2")])
        self.assertEqual(self.api.ok("GET", f"jobs/{job}")["files"], ["answer", "input.1"])
        self.assertEqual(self.api.ok("GET", f"jobs/{job}/files/answer"), b"1\n2\n3\n")

    def test_a_heat_map_keeps_a_sparse_products_extremes(self):
        a = np.zeros((200, 200))
        a[0, 199], a[199, 0] = 5, -7
        texts = ["\n".join(" ".join(map(str, row)) for row in x).encode() for x in (a, np.eye(200))]
        job = self.api.run(kind="matmul", inputs=[self.api.upload(text) for text in texts])
        cells = np.array(self.api.ok("GET", f"jobs/{job}/preview")["preview"]["cells"])
        self.assertEqual((cells.shape, cells[0, -1], cells[-1, 0]), ((96, 96), 5, -7))
        self.assertEqual(np.count_nonzero(cells), 2)

    def test_a_failed_command_shows_its_logs_and_a_retry_completes_its_archive(self):
        script = (
            f"echo out{{}}; echo {{}} >f{{}}; [ {{}} = 1 -o -e {self.folder}/go ] || ! echo no >&2"
        )
        job = self.api.run("failed", kind="run", range="1..2", shell=True, command=[script])
        items = self.api.ok("GET", f"jobs/{job}/preview")["preview"]["items"]
        self.assertEqual([(one["number"], one["stderr"]) for one in items], [(2, "no\n"), (1, "")])
        self.assertEqual(
            self.api.ok("GET", f"jobs/{job}/files/{items[1]['files'][0]['path']}"), b"1\n"
        )
        logs = self.skep("logs", job)
        self.assertEqual(self.api.ok("GET", f"jobs/{job}/logs"), {"text": logs, "complete": True})
        self.assertEqual(self.api.ok("GET", f"jobs/{job}/logs?tail=4")["text"], logs[-4:])
        self.assertEqual(self.api("POST", f"jobs/{job}/cancel").error, (409, "conflict"))

        (self.folder / "go").touch()
        self.api.ok("POST", f"jobs/{job}/retry")
        self.assertEqual(self.api.ok("GET", f"jobs/{job}?wait=100")["state"], "done")
        archive = zipfile.ZipFile(io.BytesIO(self.api.ok("GET", f"jobs/{job}/files/answer")))
        self.assertEqual(
            {name: archive.read(name) for name in archive.namelist()},
            {"files/f1": b"1\n", "files/f2": b"2\n", "stdout.txt": b"out1\nout2\n"},
        )

    def test_the_list_and_the_stream_follow_what_any_device_does(self):
        events = events_on(self.api.begin("GET", "events"))
        self.assertEqual(next(events)[0], "reset")

        def until(wanted, condition):
            return next(data for kind, data in events if kind == wanted and condition(data))

        for name in ("one", "two"):
            self.skep("factor", "6", "--id", name)
        until("job", lambda job: (job["id"], job["state"]) == ("two", "done"))
        self.skep("run", "--id", "long", "--detach", "--", "sleep", "100")
        until("devices", lambda data: data["devices"][0]["running"] == {"long": 1})
        self.assertEqual(self.api("GET", "jobs/long/files/answer").error, (409, "conflict"))
        self.assertEqual(self.api.ok("GET", "jobs/long?wait=1")["state"], "running")
        self.assertEqual(self.api.ok("POST", "jobs/long/cancel")["reason"], "cancelled by script")
        self.assertEqual(self.listed("state=done"), [("two", "done"), ("one", "done")])
        self.assertEqual(self.listed("q=SLEEP"), [("long", "cancelled")])
        self.assertEqual(self.listed("offset=1&limit=1"), [("two", "done")])
        self.skep("rm", "two")
        until("removed", lambda data: data["id"] == "two")
        self.skep("rm", "one")
        self.skep("factor", "8", "--id", "one")
        self.assertEqual(self.listed(), [("one", "done"), ("long", "cancelled")])
        events.close()

        self.restart()
        self.assertEqual(self.listed(), [("one", "done"), ("long", "cancelled")])
        families = text_string_to_metric_families(self.api.ok("GET", "/metrics").decode())
        samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        self.assertEqual(samples["skep_jobs", "done"], 1)
        self.assertEqual(samples["skep_device_slots", "server"], 2)
        self.assertEqual(samples["skep_http_replies_total", "2xx"], 1)

    def test_jobs_on_a_further_server_are_listed_even_while_it_is_away(self):
        options = ["--listen", "127.0.0.1:0", "--web", "127.0.0.1:0", "--hosts", "results"]
        self.grid.start("store", "serve", self.grid.invite(), *options)
        there = Api(urlsplit(self.grid.page_url("store")).port)
        there.fields = self.api.fields
        wait_until(
            "it hosts", lambda: "space" in there.ok("GET", "devices")["devices"][-1]["roles"]
        )
        column = there.upload(b"2\n" * 3000)
        job = there.run(kind="fft", inputs=[column])
        self.assertTrue(self.api.ok("GET", f"jobs/{job}/files/answer.csv").startswith(b"6000"))
        other = self.api.run(kind="factor", numbers=[6])
        self.assertEqual(self.listed(), [(other, "done"), (job, "done")])
        self.skep("rm", other)
        self.grid.kill("store")
        self.assertEqual(self.listed(), [(job, "done")])
        self.restart()
        self.assertIn("offline", self.api.ok("GET", "jobs")["jobs"][0]["waiting_for"])
        self.assertIn("offline", self.api.ok("GET", f"jobs/{job}?wait=100")["waiting_for"])
        again = self.api("POST", "jobs", {"kind": "fft", "inputs": [f"job:{job}"]})
        self.assertEqual(again.error, (409, "conflict"))
        self.assertIn("offline", self.grid.root.run("fft", f"job:{job}").stderr)

    def test_the_manuals_curl_examples_work(self):
        script = "".join(re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/api.md").read_text(), re.S))
        script = script.replace("7538", str(self.port)).replace(
            "--max-time 60", "--max-time 1 || :"
        )
        script = "sox -n -r 8000 song.wav synth 1 sine 440\n" + script
        environment = self.grid.root.environment
        environment["PATH"] = f"{self.grid.root.program.parent}:{environment['PATH']}"
        printed = subprocess.check_output(
            ["bash", "-ec", script], env=environment, cwd=self.folder, text=True
        )
        for expected in ("274177 67280421310721", '"frequency":440.0', "21.5", "event: reset"):
            self.assertIn(expected, printed)
        self.assertEqual(np.load(self.folder / "spectrum.npy").shape, (8000,))


if __name__ == "__main__":
    unittest.main()
