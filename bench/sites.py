"""A grid whose devices are spread over the sites of a test network."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.grid import Device, Grid, GridError
from bench.network import Host, Network

PATIENCE_SECONDS = 120
ROOT = "server"


def wait_until(what: str, holds: Callable[[], object], pause: float = 0.1) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise GridError(f"it never came true that {what}")
        time.sleep(pause)


class SiteGrid(Grid):
    """Each device has a host to itself. The root is at the site "home"."""

    def __init__(self, program: Path, network: Network, *root_options: str, slots: int = 0) -> None:
        self._network = network
        self.hosts: dict[str, Host] = {ROOT: network.add_host("home", ROOT)}
        super().__init__(program)
        self._serve(ROOT, *root_options, slots=slots)

    def device(self, name: str) -> Device:
        alone = super().device(name)
        return Device(alone.program, alone.home, self.hosts[name].launcher)

    def add_server(self, site: str, name: str, *options: str) -> None:
        self.hosts[name] = self._network.add_host(site, name)
        self._serve(name, self.invite(), *options)

    def add_worker_at(self, site: str, name: str, *options: str) -> None:
        self.hosts[name] = self._network.add_host(site, name)
        self.add_worker(name, "--allow-commands", *options)

    def topology(self) -> dict[str, Any]:
        return dict(json.loads(self.root.output("topology", "--json")))

    def await_delays(self) -> None:
        """Until every device has measured its link."""
        wait_until(
            "the links are measured", lambda: len(self.topology()["delays"]) == len(self.hosts)
        )

    def await_clusters(self, *expected: set[str]) -> None:
        """Until the root has published these, and each coordinator has taken up its role."""

        def settled() -> bool:
            clusters = self.topology()["clusters"]
            devices = json.loads(self.root.output("devices", "--json"))
            acting = {device["name"] for device in devices if "coordinator" in device["roles"]}
            appointed = {cluster["coordinator"] for cluster in clusters} - {None}
            found = sorted(sorted(cluster["members"]) for cluster in clusters)
            return found == sorted(sorted(each) for each in expected) and acting == appointed

        try:
            wait_until(f"the clusters are {expected}", settled)
        except GridError as error:
            logs = "".join(f"--- {name}\n{self.log(name).read_text()}" for name in self.hosts)
            raise GridError(f"{error}\n{self.root.output('topology')}{logs}") from None

    def _serve(self, name: str, *arguments: str, slots: int = 0) -> None:
        listen = f"{self.hosts[name].address}:7537"
        self.start(name, "serve", "--listen", listen, "--slots", str(slots), *arguments)
        self.address(name)
