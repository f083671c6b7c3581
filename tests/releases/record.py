"""Records what the built release stores and says, in a new folder here that has its version."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import msgpack

from bench.grid import Grid, spare_address
from bench.sites import wait_until
from examples.client import body, pair, put
from tests.releases import kernel, recordings

SKEP = Path(os.environ["SKEP_PROGRAM"])
KINDS = {"empty_tasks": "tasks=3", "empty_supersteps": "supersteps=2"}
TUPLES = (
    '["nil and flags",null,true,false]',
    '["numbers",-9223372036854775808,2.0,-0.0,1e+300]',
    '["text","h\\u00e9 \\"there\\"\\n",""]',
    '["nested",[1,[2]],{"a":{"b":[]}}]',
)


def record_homes(folder):
    """A server and a device of its grid, with what commands must print for them."""
    Path("a.csv").write_text("1,2\n3,4\n")
    Path("numbers").write_text("".join(f"{number}\n" for number in range(3000)))
    halting = """if test {} -gt 2 -a -z "$SKEP_TEST_GO"; then
      echo saved by $SKEP_ITEM >state; mv state "$SKEP_CHECKPOINT"; sleep 600
    fi; cat "$SKEP_CHECKPOINT" 2>/dev/null; wc -l <numbers"""
    with Grid(SKEP) as grid:
        skep = grid.root.output
        grid.serve(0, "--web", "off", listen=spare_address())
        grid.add_worker("laptop", "--allow-commands")
        grid.join_client()
        skep("revoke", "client")
        for fields in TUPLES:
            skep("tuple", "out", "--tuple", fields)
        skep("tuple", "out", "--space", "house", "--ttl", "1000h", "temp", "21.5")
        finished = {
            "factor": ("factor", "2^64+1", "360"),
            "matmul": ("matmul", "a.csv", "a.csv"),
            "fft": ("fft", "a.csv"),
            "run": ("run", "--send", "numbers", "--", "cat", "numbers"),
            "failed": ("run", "--range", "0..1", "--shell", "--", "echo {}; exit {}"),
        }
        for name, (command, *rest) in finished.items():
            grid.root.run(command, "--id", name, *rest)
        options = ("--range", "1..4", "--send", "numbers", "--shell")
        skep("run", "--detach", "--id", "halfway", *options, "--", halting)
        status = ("status", "halfway", "--json")
        wait_until("two tasks are done", lambda: json.loads(skep(*status))["tasks"]["done"] == 2)
        log = grid.root.home / "space.db-wal"
        wait_until("the third has saved", lambda: b"saved by 3" in log.read_bytes())
        wait_until("it is in the logbook", (grid.device("laptop").home / "underway").exists)
        grid.kill("laptop")
        skep("factor", "--detach", "--id", "queued-factor", "2^32+1")
        skep("matmul", "--detach", "--id", "queued-matmul", "a.csv", "a.csv")

        commands = [("result", name) for name in finished]
        commands += [("tuple", "list", *"_" * count) for count in (3, 4, 5)]
        commands += [("tuple", "rd", "--space", "house", "temp", ":float")]
        ran = [(command, grid.root.run(*command)) for command in commands]
        expected = [(command, ended.returncode, ended.stdout) for command, ended in ran]
        expected += [
            (("result", "halfway"), 0, "3000\n3000\nsaved by 3\n3000\n3000\n"),
            (("result", "queued-factor"), 0, "4294967297: 641 6700417\n"),
            (("result", "queued-matmul"), 0, skep("result", "matmul")),
        ]
        invitation = skep("invite", "--ttl", "1000h", "--address", grid.address()).strip()
        facts = {"address": grid.address(), "invitation": invitation, "commands": expected}
        (folder / "homes.json").write_text(json.dumps(facts, indent=1) + "\n")
        skep("backup", folder / "backup.zip")
        grid.process("server").terminate()
        grid.process("server").wait()
        leave_out = shutil.ignore_patterns("*lock", "*-reserve", "cache", "scratch", "downloads")
        for name in ("server", "laptop", "client"):
            shutil.copytree(grid.device(name).home, folder / "homes" / name, ignore=leave_out)


def record_conversation(path):
    """Every kind of request but `pair` and `bye`, which the test's own client sends."""
    with Grid(SKEP) as grid:
        grid.serve(0)
        session = pair(grid.invite())

        def say(type_name, number=None, **fields):
            session.last_id += number is None
            request_id = session.last_id if number is None else number
            frame = msgpack.packb(
                [request_id, body(type_name, **fields), [1, 1] if request_id > 1 else []]
            )
            session.socket.send(frame)
            reply = session.socket.recv()
            recordings.append(path, frame, reply)
            return msgpack.unpackb(reply)[1]

        def batch(*changes, **fields):
            return say("batch", changes=changes, **fields)

        say("hello", 0, protocol=1, oldest_protocol=1, release="", session=0)
        say("ping", 0, serial=7)
        batch(body("make_space", space="s", ttl=10**9), put("s", ["n", 1]), put("s", ["n", 2.0]))
        values = [None, True, -(2**63), -0.0, "\u00e9", b"\xff", [[]], {"k": 1}]
        version = batch({**put("s", values, "key"), "ttl": 10**9, "fleeting": True})["version"]
        batch({**put("s", ["other"], "key"), "keep": True})
        say("read", space="s", key="key", timeout=0)
        for guarded in (0, version):
            guard = body("has_version", space="s", key="key", version=guarded)
            batch(body("remove", space="s", key="key"), guards=[guard], urgent=True)
        page = say("read", space="s", match=[["n"], None], timeout=0)
        say("read", space="s", match=[["n"], "float"], after=page["cursor"], limit=9, timeout=0)
        say("count", space="s", match=[["n"], "int"])
        say("await", space="s", revision=0)
        granted = say("claim", spaces=["none", "s"], limit=2, lease=10**8, note=1.5)
        claim, first = granted["claim"], granted["entries"][0]["id"]
        say("read", space="s", claimed=True, timeout=0)
        say("renew", claims=[claim])
        batch(body("complete", claim=claim, tuples=[first]), guards=[body("holds", claim=claim)])
        batch(body("release", claim=claim))
        say("renew", claims=[claim])
        batch(guards=[body("holds", claim=claim)])
        batch({**put("s", ["shy"], "shy"), "shun": ["python"], "shun_for": 10**9})
        say("claim", spaces=["s"], match=[["shy"]], timeout=0, fleeting=True)

        data = b"a small blob"
        reference = hashlib.sha256(data).digest() + len(data).to_bytes(8, "big") + bytes(8)
        blob = msgpack.ExtType(1, reference)
        upload = {"blob": blob, "pin": 5}
        say("blob_read", blob=blob, offset=0, size=1)
        say("blob_offer", upload=upload)
        say("blob_write", upload=upload, offset=0, data=data)
        say("blob_seal", upload=upload)
        batch(put("s", ["blob", blob]), unpin=[5])
        say("blob_read", blob=blob, offset=2, size=5)
        say("echo", size=3)
        batch(body("erase", space="s", match=[]), body("drop_space", space="s"))
        say("count", space="s")
        say("count", 1, space="s")
        say("no such request")
        session.close()


def record_kernels(folder):
    answers = {}
    for name, argument in KINDS.items():
        with Grid(SKEP) as grid:
            real = SKEP.with_name(f"bench_{name}")
            grid.serve(1, "--kernel", kernel.install(Path.cwd(), folder / f"{name}.hex", real))
            answers[name] = argument, grid.root.output("submit", "empty", argument)
    (folder / "kernels.json").write_text(json.dumps(answers, indent=1) + "\n")


def main():
    with Grid(SKEP) as grid:
        folder = Path(__file__).resolve().with_name(grid.root.output("--version").split()[1])
    if folder.exists():
        sys.exit(f"{folder} is there already, and a release's recordings never change")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        record_homes(folder)
        record_conversation(folder / "conversation.hex")
        record_kernels(folder)


if __name__ == "__main__":
    main()
