"""Uploads, downloads, the shared folder, references and tuples."""

import contextlib
import hashlib
import io
import json
import os
import socket
import unittest

import numpy as np
from rig import WebTest

from bench.sites import wait_until


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class Data(WebTest):
    def array(self, job, name="answer"):
        return np.load(io.BytesIO(self.api.ok("GET", f"jobs/{job}/files/{name}")))

    def test_an_upload_resumes_after_a_cut_and_a_killed_server(self):
        data = os.urandom(3 << 20)

        def state():
            return self.api("PUT", "uploads/u", {"size": len(data)}).json

        self.assertEqual(state()["received"], 0)
        with self.api.begin("PATCH", "uploads/u", f"Content-Length: {len(data)}") as link:
            link.sendall(data[:1000000])
            folder = self.grid.root.home / "uploads"
            wait_until("it has come", lambda: next(folder.iterdir()).stat().st_size == 1000000)
            self.assertEqual(state()["error"]["code"], "busy")
        wait_until("the cut is noticed", lambda: state().get("received") == 1000000)
        self.restart()
        self.assertEqual(state()["received"], 1000000)
        self.assertEqual(self.new_api("other")("PATCH", "uploads/u", b"x").status, 404)
        self.assertEqual(self.api("PATCH", "uploads/u?offset=5", b"x").error, (409, "conflict"))
        self.assertEqual(self.api("PUT", "uploads/u", {"size": 1}).error, (409, "conflict"))
        blob = self.api.ok("PATCH", "uploads/u?offset=1000000", data[1000000:])["blob"]
        self.assertEqual(blob["id"], f"{hashlib.sha256(data).hexdigest()}-{len(data)}")

        self.restart()
        self.assertEqual(state()["blob"], blob)
        self.assertEqual(self.api.ok("GET", f"blobs/{blob['id']}"), data)
        self.api.ok("DELETE", "uploads/u")
        wait_until("it is gone", lambda: self.api("GET", f"blobs/{blob['id']}").status == 404)
        self.assertEqual(list(folder.iterdir()), [])
        self.assertEqual(self.api.ok("PUT", "uploads/empty", {"size": 0})["blob"]["size"], 0)
        self.assertEqual(self.api("PUT", "uploads/huge", {"size": 1 << 50}).status, 413)

    def test_a_download_is_an_attachment_and_resumes_by_range(self):
        name = 'a"b\r\nX: é.html'
        job = self.api.run(kind="run", command=["sh", "-c", 'echo "<script>" >"$0"', name])
        path = f"jobs/{job}/files/answer/a%22b%0D%0AX:%20%C3%A9.html"
        whole = self.api("GET", path)
        self.assertEqual(whole.data, b"<script>\n")
        self.assertEqual(whole.fields["Content-Type"], "application/octet-stream")
        self.assertRegex(whole.fields["Content-Disposition"], r'^attachment; filename="[\w.]+";')
        self.assertIn("sandbox", whole.fields["Content-Security-Policy"])
        self.assertNotIn("X", whole.fields)
        for wanted, tag, status, data in [
            ("1-3", whole.fields["ETag"], 206, b"scr"),
            ("7-99", whole.fields["ETag"], 206, b">\n"),
            ("-2", whole.fields["ETag"], 206, b">\n"),
            ("1-3", '"older"', 200, whole.data),
        ]:
            part = self.api("GET", path, fields={"Range": f"bytes={wanted}", "If-Range": tag})
            self.assertEqual((part.status, part.data), (status, data))
        self.assertEqual(self.api("GET", path, fields={"Range": "bytes=9-"}).status, 416)

    def test_an_earlier_jobs_inputs_and_answer_are_inputs(self):
        a, b = np.random.default_rng(1).normal(size=(2, 130, 130))
        b = b[:, :70]
        first = self.api.run(kind="matmul", inputs=[self.api.upload(npy(x)) for x in (a, b)])
        np.testing.assert_array_equal(self.array(first, "b"), b)
        second = self.api.run(kind="matmul", inputs=[f"job:{first}/a", f"job:{first}"])
        third = self.api.run(kind="fft", inputs=[f"job:{second}"], rate=100)
        self.api.ok("DELETE", f"jobs/{first}")
        np.testing.assert_allclose(self.array(second), a @ a @ b, atol=1e-9)
        np.testing.assert_array_equal(self.array(third, "input"), self.array(second))
        back = self.api.run(kind="fft", inputs=[f"job:{third}"], inverse=True)
        np.testing.assert_allclose(self.array(back), a @ a @ b, atol=1e-9)
        again = self.api.run(kind="fft", inputs=[f"job:{third}/input"], column=2)
        self.assertEqual(self.api.ok("GET", f"jobs/{again}/preview")["preview"]["rate"], 100)
        gone = self.api("POST", "jobs", {"kind": "fft", "inputs": [f"job:{first}"]})
        self.assertIn(f"no job {first}", gone.message)

    def test_nothing_outside_the_shared_folder_can_be_reached(self):
        (self.folder / "secret").write_text("35")
        (self.share / "in").mkdir()
        (self.share / "in/n.txt").write_text("91")
        (self.share / ".hidden").write_text("35")
        (self.share / "inside").symlink_to("in/n.txt")
        (self.share / "outside").symlink_to(self.folder / "secret")
        (self.share / "in/up").symlink_to(self.folder)
        os.mkfifo(self.share / "pipe")
        listed = self.api.ok("GET", "share")["entries"]
        self.assertEqual([entry["name"] for entry in listed], ["in", "inside"])
        self.assertEqual(self.api("GET", "share?path=..").status, 404)
        secret = str(self.folder / "secret")
        for path in ("../secret", "outside", "in/up/secret", secret, ".hidden", "pipe", "in\0"):
            reply = self.api("POST", "jobs", {"kind": "factor", "inputs": [f"share:{path}"]})
            self.assertIn("the shared folder has no", reply.message, path)
        upload = self.api.upload(b"35", "../../escaped")
        for job in ({"inputs": [secret]}, {"inputs": [upload]}, {"kind": "run", "lines": secret}):
            self.assertEqual(self.api("POST", "jobs", {"kind": "factor", **job}).status, 400)
        job = self.api.run(kind="run", each=["share:"], command=["cat", "{}"])
        self.assertEqual(self.api.ok("GET", f"jobs/{job}/files/stdout"), b"9191")

    def test_the_command_line_names_shared_files_and_earlier_jobs_from_any_device(self):
        client = self.grid.join_client()
        (self.share / "a.csv").write_text("1,2\n3,4\n")
        (self.share / "n.txt").write_text("91 15")
        (self.share / "wave.csv").write_text("x,note\n" + "1,a\n0,b\n-1,c\n0,d\n" * 8)
        local = self.folder / "b.csv"
        local.write_text("0,1\n1,0\n")
        tool = self.folder / "tool"
        tool.write_text('#!/bin/sh\nwc -l "$1"\n')
        tool.chmod(0o700)

        product = client.output("matmul", "share:a.csv", local, "--id", "m")
        np.testing.assert_array_equal(
            np.loadtxt(io.StringIO(product), delimiter=","), [[2, 1], [4, 3]]
        )
        product = client.output("matmul", "job:m", "job:m/b")
        np.testing.assert_array_equal(
            np.loadtxt(io.StringIO(product), delimiter=","), [[1, 2], [3, 4]]
        )
        self.assertEqual(client.output("factor", "6", "share:n.txt"), "6: 2 3\n91: 7 13\n15: 3 5\n")
        spectrum = client.run("fft", "share:wave.csv", "--rate", "40", "--json")
        self.assertEqual(json.loads(spectrum.stdout)["signals"][0]["peaks"][0]["frequency"], 10)
        self.assertIn("note", spectrum.stderr)
        (self.folder / "sub").mkdir()
        local.rename(self.folder / "sub/b.csv")
        with contextlib.chdir(self.folder):
            run = [
                "run",
                "--each",
                "sub/b.csv",
                "share:wave.csv",
                "--send",
                tool,
                "--",
                "./tool",
                "{}",
            ]
            self.assertEqual(client.output(*run), "2 sub/b.csv\n33 wave.csv\n")

        missing = client.run("fft", "share:none.wav")
        self.assertEqual(missing.returncode, 2)
        self.assertIn("no none.wav", missing.stderr)
        self.assertEqual(client.run("fft", "share:a.csv", "--local").returncode, 2)

    def test_tuples_keep_their_types_and_large_integers_travel_as_strings(self):
        self.skep("tuple", "out", "n", str(2**53 + 1), "2.0", "7")
        match = {"template": ["n", {"$type": "int"}, {"$float": 2}, {"$type": "any"}]}
        large = {"$int": str(2**53 + 1)}
        self.assertEqual(self.api.ok("POST", "tuples/rd", match)["tuple"], ["n", large, 2.0, 7])
        self.assertIsNotNone(self.api.ok("POST", "tuples/in", match)["tuple"])
        self.assertIsNone(self.api.ok("POST", "tuples/in", {**match, "timeout": "50ms"})["tuple"])

        blob = self.api.ok("POST", "blobs", b"data")["field"]
        for field in (large, blob, 2):
            self.api.ok("POST", "tuples/out", {"space": "s", "tuple": [field]})
        self.assertEqual(self.skep("tuple", "rd", "--space", "s", "_"), f"[{2**53 + 1}]\n")
        everything = {"space": "s", "template": []}
        self.assertEqual(self.api.ok("POST", "tuples/count", everything)["count"], 3)
        page = self.api.ok("POST", "tuples/list", {**everything, "limit": 2})
        rest = self.api.ok("POST", "tuples/list", {**everything, "after": page["cursor"]})
        self.assertEqual(page["tuples"] + rest["tuples"], [[large], [blob], [2]])
        self.assertEqual([page["more"], rest["more"]], [True, False])
        self.assertEqual(self.api("POST", "tuples/out", {"tuple": [{"$type": "any"}]}).status, 400)

    def test_a_taker_that_hangs_up_swallows_nothing(self):
        body = b'{"template": ["late"], "timeout": 50}'
        links = [self.api.begin("POST", "tuples/in", f"Content-Length: {len(body)}") for _ in "ab"]
        links[0].sendall(body)
        links[0].shutdown(socket.SHUT_RDWR)
        links[0].close()
        self.skep("tuple", "out", "late")
        links[1].sendall(body)
        with links[1], links[1].makefile("rb") as stream:
            self.assertEqual(next(x for x in stream if x[:1] == b"{"), b'{"tuple":["late"]}\n')
        self.assertEqual(self.skep("tuple", "count", "late"), "0\n")


if __name__ == "__main__":
    unittest.main()
