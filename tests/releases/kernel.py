"""Usage: kernel.py RECORDING [PROGRAM]

A kernel program. With a PROGRAM it passes each call on to that, and records the answer. Without,
it answers from the recording, as a program that was built with that release would.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

import msgpack

from tests.releases import recordings


def receive(stream):
    return stream.read(int.from_bytes(stream.read(4), "little"))


def send(stream, frame):
    stream.write(len(frame).to_bytes(4, "little") + frame)
    stream.flush()


def purpose(invocation):
    call = invocation.get("call", {})
    task = call.get("args", {})
    return invocation.get("kind"), call.get("type"), *map(task.get, ("phase", "index", "superstep"))


def record(path, program, calls, outcomes):
    ours, theirs = socket.socketpair()
    link = theirs.fileno()
    subprocess.Popen(["bash", "-c", f'exec "$0" 3<&{link} 4<&{link}', program], pass_fds=[link])
    stream = ours.makefile("rwb")
    while call := receive(calls):
        send(stream, call)
        outcome = receive(stream)
        # Its folders are those of the machine that records.
        invocation = {**msgpack.unpackb(call), "scratch": b"", "workshop": b""}
        recordings.append(path, msgpack.packb(invocation), outcome)
        send(outcomes, outcome)


def replay(path, calls, outcomes):
    known = {
        purpose(msgpack.unpackb(call)): (call, outcome) for call, outcome in recordings.read(path)
    }
    while call := receive(calls):
        recorded, outcome = known[purpose(msgpack.unpackb(call))]
        recordings.require_within(msgpack.unpackb(recorded), msgpack.unpackb(call), {})
        send(outcomes, outcome)


def install(folder, *arguments):
    """Returns a program for --kernel that runs this with these arguments."""
    path = folder / f"kernel-{len(list(folder.iterdir()))}"
    command = [sys.executable, "-B", __file__, *map(str, arguments)]
    path.write_text(f"#!{sys.executable}\nimport os\nos.execv({sys.executable!r}, {command!r})\n")
    path.chmod(0o700)
    return str(path)


if __name__ == "__main__":
    streams = os.fdopen(3, "rb"), os.fdopen(4, "wb")
    (record if sys.argv[2:] else replay)(Path(sys.argv[1]), *sys.argv[2:], *streams)
