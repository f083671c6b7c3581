"""Who gets in, and what bad requests do."""

import hashlib
import json
import re
import signal
import socket
import ssl
import subprocess
import sys
import unittest
from urllib.parse import urlsplit

from rig import DESCRIPTION, SOURCE, Api, WebTest, status_on

from bench.network import why_unavailable
from bench.sites import wait_until

NONCE = "0123456789abcdef"


def picture_of(code):
    """The terminal's block characters as a PBM image, four pixels to a module."""
    halves = ("█▀", "█▄")
    rows = [["0" if c in half else "1" for c in line] for line in code for half in halves]
    body = "".join(("".join(cell * 4 for cell in row) + "\n") * 4 for row in rows)
    return f"P1\n{len(rows[0]) * 4} {len(rows) * 4}\n{body}"


class Access(WebTest):
    def pair(self, url, name="phone", nonce=NONCE):
        body = {"secret": urlsplit(url.strip()).fragment, "nonce": nonce, "name": name}
        return Api(self.port)("POST", "pair", body)

    def fingerprint(self):
        shown = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", self.port)))
        return hashlib.sha256(shown).digest().hex(":").upper()

    def test_an_invitation_shows_a_code_that_scans_and_the_lasting_fingerprint(self):
        invited = self.grid.root.run("invite", "--phone", "--address", "hive.test")
        self.assertRegex(invited.stdout, rf"\Ahttps://hive\.test:{self.port}/pair#[\w-]+\n\Z")
        code = [line for line in invited.stderr.splitlines() if line.startswith("█")]
        (self.folder / "code.pbm").write_text(picture_of(code))
        scan = ["zbarimg", "--quiet", "--raw", "--nodbus", self.folder / "code.pbm"]
        self.assertEqual(subprocess.check_output(scan, text=True), invited.stdout)
        self.assertIn("warn", invited.stderr)
        self.restart()
        self.assertIn(self.fingerprint(), invited.stderr)

    def test_an_invitation_works_once_and_a_lost_reply_can_be_asked_for(self):
        url = self.skep("invite", "--phone")
        cookie = self.pair(url).fields["Set-Cookie"]
        for attribute in ("HttpOnly", "Secure", "SameSite"):
            self.assertIn(attribute, cookie)
        self.assertEqual(self.pair(url).fields["Set-Cookie"], cookie)
        self.assertIn("has been used", self.pair(url, nonce=NONCE[::-1]).message)
        self.assertIn("expired", self.pair(self.skep("invite", "--phone", "--ttl", "1ms")).message)
        self.assertIn("mistyped", self.pair(url.strip() + "x").message)
        second = self.skep("invite", "--phone")
        self.assertEqual(self.pair(second, name="two\nlines").status, 400)
        self.assertEqual(self.pair(second).status, 204)
        devices = json.loads(self.skep("devices", "--json"))
        phones = [device["name"] for device in devices if device["phone"]]
        self.assertEqual(phones, ["phone", "phone-2", "script"])

        self.restart()
        fields = {"Cookie": cookie.split(";")[0]}
        self.assertEqual(Api(self.port)("GET", "session", fields=fields).json["name"], "phone")
        token = fields["Cookie"].split("=")[1].encode()
        for path in self.grid.root.home.glob("space.db*"):
            self.assertNotIn(token, path.read_bytes())

    def test_revoking_ends_a_stream_and_a_wait_and_a_term_runs_out(self):
        stream = self.api.begin("GET", "events")
        self.assertIn(b"200", stream.recv(100))
        body = b'{"template": ["late"], "timeout": 50}'
        waiting = self.api.begin("POST", "tuples/in", f"Content-Length: {len(body)}")
        waiting.sendall(body)
        self.skep("revoke", "script")
        self.skep("tuple", "out", "late")
        self.assertEqual(self.api("GET", "jobs").error, (401, "unpaired"))
        self.assertEqual(status_on(waiting), 401)
        self.assertEqual(self.skep("tuple", "in", "late", "--timeout", "20s"), '["late"]\n')
        with stream:
            while stream.recv(1 << 16):
                pass
        brief = self.new_api("brief", "--for", "1s")
        wait_until("the term is over", lambda: brief("GET", "session").status == 401)

    def test_without_a_credential_only_the_pairing_screen_is_served(self):
        routes = re.findall(
            r'{"([A-Z]+)", "api/v1([^"]*)"', (SOURCE / "web/routes.cpp").read_text()
        )
        described = {
            (method.upper(), path.replace("{id}", "*").replace("{path}", "**"))
            for path, item in DESCRIPTION["paths"].items()
            for method in item.keys() - {"parameters", "description"}
        }
        self.assertEqual(set(routes), described)
        for stranger in (Api(self.port), Api(self.port, "skep_guess")):
            for method, path in described - {("POST", "/pair")} | {("GET", "/nothing")}:
                self.assertEqual(stranger(method, "/api/v1" + path).status, 401, path)
            self.assertEqual(stranger("GET", "/metrics").status, 401)
            self.assertEqual(
                stranger("GET", "/").data, (SOURCE / "web/page/pair.html").read_bytes()
            )
            names = [path.name for path in (SOURCE / "web/page").iterdir()]
            served = {name for name in names if stranger("GET", f"/page/{name}").status != 401}
            self.assertEqual(served, {"pair.js", "key.js", "base.css", "icon.svg"})
        replies = [self.api("GET", f"/page/{name}") for name in names]
        self.assertLess(sum(len(one.data) for one in replies if one.status == 200), 150 << 10)
        self.assertEqual(self.api("GET", "/").data, (SOURCE / "web/page/index.html").read_bytes())

    def test_host_and_origin_are_checked(self):
        def get(**fields):
            named = {name.replace("_", "-"): value for name, value in fields.items()}
            return self.api("GET", "session", fields=named)

        self.assertEqual(get(Host="hive.test").error, (403, "wrong_host"))
        self.assertEqual(get(Host="127.0.0.1.other.test").error, (403, "wrong_host"))
        self.assertEqual(get(Host="a" * 250).error, (403, "wrong_host"))
        self.assertEqual(get(Host="a b").status, 400)
        self.skep("invite", "--phone", "--address", "Hive.test:443")
        self.assertEqual(get(Host="hive.test", Origin="https://hive.test").status, 200)
        for origin in ("https://other.test", "null", "https://hive.test:8", "http://hive.test"):
            self.assertEqual(get(Host="hive.test", Origin=origin).error, (403, "wrong_origin"))
        self.assertEqual(get(Sec_Fetch_Site="same-site").error, (403, "wrong_origin"))

    def test_a_late_address_is_announced_and_plain_http_is_refused_there(self):
        if reason := why_unavailable():
            print(reason)
            sys.exit(77)
        script = """
            ip link set lo up
            "$SKEP_PROGRAM" serve --slots 0 >log & trap 'kill $!' EXIT
            until grep -q 'page at' log; do kill -0 $! && sleep 0.05; done
            ip link add lan type veth peer name other && ip link set lan up
            ip address add 192.0.2.1/24 dev lan
            until "$SKEP_PROGRAM" invite --phone 2>&1 | grep -q //192.0.2.1:; do sleep 0.2; done
            token=$("$SKEP_PROGRAM" invite --token t)
            ask() { curl -s --noproxy '*' -o /dev/null -w '%{http_code} %{redirect_url},' \\
              --insecure --oauth2-bearer "$token" "$@"; }
            ask http://192.0.2.1:7538/api/v1/jobs
            ask http://192.0.2.1:7538/api/v1/jobs -d '{}'
            ask https://192.0.2.1:7538/api/v1/jobs
        """
        printed = subprocess.check_output(
            ["unshare", "--map-root-user", "--net", "sh", "-ec", script],
            env=self.grid.device("apart").environment,
            cwd=self.folder,
            text=True,
            timeout=100,
        )
        self.assertEqual(printed, "302 https://192.0.2.1:7538/,403 ,200 ,")

    def test_a_supplied_certificate_is_shown_and_gives_the_links_name(self):
        files = ["--web-cert", str(self.folder / "c.pem"), "--web-key", str(self.folder / "k.pem")]
        make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -out c.pem -keyout k.pem"
        make += " -addext subjectAltName=DNS:own.test"
        subprocess.run(make.split(), cwd=self.folder, check=True, capture_output=True)
        before = self.fingerprint()
        self.restart(*files)
        invited = self.grid.root.run("invite", "--phone")
        self.assertTrue(invited.stdout.startswith(f"https://own.test:{self.port}/"))
        self.assertNotEqual(self.fingerprint(), before)
        self.assertIn(self.fingerprint(), invited.stderr)
        self.assertEqual(self.api("GET", "session", fields={"Host": "own.test"}).status, 200)

        for options, said in [
            (files[:2], "key"),
            (["--web", f"127.0.0.1:{self.port}"], "--web"),
            (["--share", "/no/such/folder"], "not a folder"),
        ]:
            refused = self.grid.device("other").run("serve", "--listen", "127.0.0.1:0", *options)
            self.assertEqual(refused.returncode, 2)
            self.assertIn(said, refused.stderr)
        self.grid.kill("server")
        self.grid.serve(0, "--web", "off")
        self.assertIn("no server has the page", self.grid.root.run("invite", "--phone").stderr)

    def test_a_phone_can_neither_run_commands_nor_reach_skeps_own_tuples(self):
        phone = self.new_api("phone")
        job = {"kind": "run", "command": ["false"]}
        self.assertEqual(phone("POST", "jobs", job).error, (403, "no_commands"))
        failed = self.api.run("failed", **job)
        self.assertEqual(phone("POST", f"jobs/{failed}/retry").error, (403, "no_commands"))
        for verb in ("out", "rd", "in", "list", "count"):
            body = {"space": "skep.members", "tuple" if verb == "out" else "template": []}
            self.assertEqual(self.api("POST", f"tuples/{verb}", body).error, (403, "refused"))

    def test_oversized_and_stalled_requests_are_refused_while_others_are_served(self):
        begin = self.api.begin
        self.assertEqual(status_on(begin("POST", "jobs", "Content-Length: 2000000")), 413)
        self.assertEqual(status_on(begin("POST", "blobs", f"Content-Length: {1 << 50}")), 413)
        self.assertEqual(status_on(begin("GET", "jobs", "Padding: " + "x" * 20000)), 431)
        self.assertEqual(status_on(begin("GET", "jobs?q=%zz")), 400)
        self.assertEqual(self.api("POST", "jobs", iter([b" " * 600000] * 2)).status, 413)
        self.assertEqual(self.api("POST", "jobs", b"[" * 100000).status, 400)
        self.assertEqual(self.api("PUT", "jobs").error, (405, "wrong_method"))

        # While it is stopped they pile up, and then arrive faster than it can be rid of them.
        self.grid.process("server").send_signal(signal.SIGSTOP)
        crowd = [socket.create_connection(("127.0.0.1", self.port), 60) for _ in range(600)]
        stalled_head = socket.create_connection(("127.0.0.1", self.port), 60)
        stalled_head.sendall(b"GET / HTTP/1.1\r\nHost: 127.")
        self.grid.process("server").send_signal(signal.SIGCONT)
        stalled_body = begin("POST", "jobs", "Content-Length: 100")
        self.api.run(kind="factor", numbers=[91])
        self.assertEqual([status_on(stalled_head), status_on(stalled_body)], [408, 408])
        for link in crowd:
            with link:
                self.assertEqual(link.recv(1), b"")


if __name__ == "__main__":
    unittest.main()
