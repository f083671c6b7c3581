"""A real server, and a client of its API that holds every reply against web/openapi.yaml."""

import http.client
import json
import os
import re
import socket
import ssl
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import yaml

from bench.grid import Grid

SOURCE = Path(__file__).resolve().parents[2]
DESCRIPTION = yaml.safe_load((SOURCE / "web/openapi.yaml").read_text())
RESOLVER = jsonschema.RefResolver.from_schema(DESCRIPTION)


def followed(part):
    return RESOLVER.resolve(part["$ref"])[1] if "$ref" in part else part


def check_body(described, body):
    schema = followed(described)["content"]["application/json"]["schema"]
    jsonschema.Draft202012Validator(schema, resolver=RESOLVER).validate(body)


def operation_for(method, path):
    for template, item in DESCRIPTION["paths"].items():
        pattern = template.replace("{id}", "[^/]+").replace("{path}", ".*")
        if re.fullmatch("/api/v1" + pattern, urlsplit(path).path):
            return item.get(method.lower())
    return None


@dataclass
class Reply:
    status: int
    fields: http.client.HTTPMessage
    data: bytes

    @property
    def json(self):
        return json.loads(self.data)

    @property
    def error(self):
        return self.status, self.json["error"]["code"]

    @property
    def message(self):
        return self.json["error"]["message"]


class Api:
    host = "127.0.0.1"

    def __init__(self, port, token=None):
        self.port = port
        self.fields = {"Authorization": f"Bearer {token}"} if token else {}

    def __call__(self, method, path, body=None, fields=None):
        path = path if path.startswith("/") else "/api/v1/" + path
        tls = ssl._create_unverified_context()
        link = http.client.HTTPSConnection(self.host, self.port, context=tls, timeout=120)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        link.request(method, path, data, {**self.fields, **(fields or {})})
        with link.getresponse() as got:
            reply = Reply(got.status, got.headers, got.read())
        link.close()
        if operation := operation_for(method, path):
            described = operation["responses"]["default" if got.status >= 400 else str(got.status)]
            if reply.fields["Content-Type"] == "application/json":
                check_body(described, reply.json)
            if got.status < 400 and isinstance(body, dict):
                check_body(operation["requestBody"], body)
        return reply

    def ok(self, method, path, body=None):
        reply = self(method, path, body)
        assert reply.status < 300, reply.data
        return reply.json if reply.fields["Content-Type"] == "application/json" else reply.data

    def upload(self, data, name="data"):
        return self.ok("POST", "blobs", data)["input"] + "/" + name

    def run(self, state="done", **job):
        """Posts a job, and gives its id once it has ended in `state`."""
        ended = self.ok("GET", f"jobs/{self.ok('POST', 'jobs', job)['id']}?wait=100")
        assert ended["state"] == state, ended
        return ended["id"]

    def begin(self, method, path, *lines):
        """A plain socket on which the head of a request has been sent."""
        link = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        head = [f"{method} /api/v1/{path} HTTP/1.1", "Host: 127.0.0.1", *lines]
        head += [f"{name}: {value}" for name, value in self.fields.items()]
        link.sendall(("\r\n".join(head) + "\r\n\r\n").encode())
        return link


def status_on(link):
    with link, link.makefile("rb") as stream:
        return int(stream.readline().split()[1])


class WebTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.share = self.folder / "share"
        self.share.mkdir()
        self.grid = self.enterContext(Grid(Path(os.environ["SKEP_PROGRAM"])))
        self.skep = self.grid.root.output
        self.serve()
        self.api = self.new_api("script", "--commands")

    def serve(self, *options):
        self.grid.serve(2, "--allow-commands", "--share", str(self.share), *options)
        self.port = urlsplit(self.grid.page_url()).port

    def restart(self, *options):
        self.grid.kill("server")
        self.serve("--web", f"127.0.0.1:{self.port}", *options)

    def new_api(self, name, *options):
        return Api(self.port, self.skep("invite", "--token", name, *options).strip())
