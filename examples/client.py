#!/usr/bin/python3
"""A Skep client on pyzmq and msgpack: it pairs, passes a tuple, and runs a `heat` job.

Usage: client.py INVITATION_CODE

It does not reconnect, and does not keep its key, so each run needs a new invitation.
"""

import base64
import hashlib
import secrets
import sys
from typing import Any

import msgpack  # type: ignore[import]
import zmq
from zmq.utils import z85

Body = dict[str, Any]
PING_MS = 1500
SILENT_PINGS = 6
CHUNK_BYTES = 256 * 1024


def body(type_name: str, **fields: Any) -> Body:
    return {"type": type_name, **fields}


def put(space: str, fields: list[Any], key: str = "") -> Body:
    return body("put", space=space, tuple=fields, key=key)


class Session:
    """A connection with one request at a time."""

    def __init__(self, address: str, server_key: bytes, secret_key: bytes) -> None:
        self.address = address
        self.last_id = 0
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 200  # Long enough for `bye`, and no hang if the server is gone.
        self.socket.ipv6 = True
        self.socket.curve_serverkey = server_key
        self.socket.curve_secretkey = secret_key
        self.socket.curve_publickey = public_key(secret_key)
        self.socket.connect(f"tcp://{address}")
        self.send(0, body("hello", protocol=1, oldest_protocol=1, session=0))
        self.server_id: int = self.receive(0)["server"]

    def send(self, *message: Any) -> None:
        # A refused handshake leaves nowhere to queue a message, and a plain send would block.
        if self.socket.poll(0, zmq.POLLOUT):
            self.socket.send(msgpack.packb(message))

    def receive(self, request_id: int) -> Body:
        silent = 0
        while silent < SILENT_PINGS:
            if not self.socket.poll(PING_MS):
                self.send(0, body("ping"))
                silent += 1
                continue
            silent = 0
            reply: Body
            reply_id, reply, *_ = msgpack.unpackb(self.socket.recv())
            if reply["type"] == "failure":
                sys.exit(f"{reply['code']}: {reply.get('message', '')}")
            if reply["type"] == "detached":
                raise ConnectionError(f"the connection to {self.address} was lost")
            if reply_id == request_id and reply["type"] != "pong":
                return reply
        raise TimeoutError(f"no answer from {self.address}")

    def call(self, type_name: str, **fields: Any) -> Body:
        acks = [1, self.last_id] if self.last_id else []
        self.last_id += 1
        self.send(self.last_id, body(type_name, **fields), acks)
        return self.receive(self.last_id)

    def close(self) -> None:
        self.send(0, body("bye"))
        self.socket.close()


def public_key(secret_key: bytes) -> bytes:
    codec: Any = z85  # This part of pyzmq has no annotations.
    return bytes(codec.decode(zmq.curve_public(codec.encode(secret_key))))


def pair(code: str) -> Session:
    data = base64.urlsafe_b64decode(code.removeprefix("skep1-") + "==")
    if hashlib.sha256(data[3:]).digest()[:3] != data[:3]:
        sys.exit("the invitation code is damaged")
    server_key, secret, addresses = data[3:35], data[35:51], data[51:].decode().split()
    invitation_key = hashlib.sha256(b"skep invitation " + secret).digest()
    own_key = secrets.token_bytes(32)
    for address in addresses:
        try:
            invited = Session(address, server_key, invitation_key)
        except TimeoutError as error:
            print(error, file=sys.stderr)
            continue
        paired = invited.call("pair", key=public_key(own_key), name="python", adapt_name=True)
        invited.close()
        print("paired as", paired["name"])
        return Session(address, server_key, own_key)
    sys.exit("cannot pair: the server is out of reach, or the invitation is used or expired")


def take(session: Session, space: str, template: list[Any]) -> Any:
    granted = session.call("claim", spaces=[space], match=template)
    claim = granted["claim"]
    # Without the guard, completing a lapsed claim would succeed though another has the tuple.
    guards = [body("holds", claim=claim)]
    session.call("batch", guards=guards, changes=[body("complete", claim=claim)])
    return granted["entries"][0]["tuple"]


def run_job(session: Session, kind: str, args: Body) -> Any:
    uid = secrets.token_hex(8)
    job, space = f"{kind}-{uid}", f"skep.job.{uid}"
    run = {"job": job, "uid": uid, "results": session.server_id, "work": session.server_id}
    order = {"kind": kind, "args": args, "inputs": []}
    changes = [
        put("skep.jobs", ["job", job, {"run": run, "kind": kind, "title": kind}], key=job),
        body("make_space", space=space),
        put(space, ["order", "order", {"order": order}], key="order"),
        body("make_space", space=f"skep.reports.{uid}.0"),
        put("skep.tickets", ["ticket", f"{uid}.0", {"run": run}], key=f"{uid}.0"),
    ]
    guards = [body("has_version", space="skep.jobs", key=job, version=0)]
    session.call("batch", guards=guards, changes=changes)

    version = 0
    record: Body = {}
    while record.get("state") not in ("done", "failed", "cancelled"):
        entry = session.call("read", space="skep.jobs", key=job, after=version)["entries"][0]
        version, record = entry["id"], entry["tuple"][2]
    if record["state"] != "done":
        sys.exit(f"job {record['state']}: {record.get('reason', '')}")

    page = session.call("read", space=space, match=[["part"], None, None], timeout=0)
    part = page["entries"][0]["tuple"][2]["part"]
    data = read_piece(session, part["pieces"][0])
    return data if part.get("value") == {"raw": True} else msgpack.unpackb(data)


def read_piece(session: Session, piece: Body) -> bytes:
    if piece.get("blob") is None:
        return bytes(piece.get("bytes", b""))
    start = piece.get("offset", 0)
    end = start + piece.get("size", 0)
    data = bytearray()
    for offset in range(start, end, CHUNK_BYTES):
        size = min(CHUNK_BYTES, end - offset)
        data += session.call("blob_read", blob=piece["blob"], offset=offset, size=size)["data"]
    return bytes(data)


def main(code: str) -> None:
    session = pair(code)
    changes = [body("make_space", space="default"), put("default", ["temp", "kitchen", 21.5])]
    session.call("batch", changes=changes)
    print("took", take(session, "default", [["temp"], None, "float"]))
    print("answer", run_job(session, "heat", {"cells": 4, "steps": 2, "processes": 2}))
    session.close()


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].startswith("skep1-"):
        sys.exit("usage: client.py INVITATION_CODE")
    try:
        main(sys.argv[1])
    except (OSError, ValueError) as error:
        sys.exit(str(error))
