"""Sites of hosts in network namespaces, with slow links between them.

Each host is a namespace on its site's bridge. Each site's bridge reaches a central one through
vde's wirefilter, which adds the delay. All of it lives in namespaces made here, and nothing leaves
them.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

TOOLS = ("ip", "tc", "nft", "vde_switch", "wirefilter")
READY_SECONDS = 30


def why_unavailable() -> str | None:
    """What keeps this machine from making such a network, if anything does."""
    if missing := [tool for tool in TOOLS if shutil.which(tool) is None]:
        return f"{', '.join(missing)} not found"
    name = f"skep-trial-{os.getpid()}"
    trial = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
    if trial.returncode != 0:
        return f"network namespaces are not permitted: {trial.stderr.strip()}"
    subprocess.run(["ip", "netns", "delete", name], check=True)
    return None if os.access("/dev/net/tun", os.W_OK) else "tap devices are not permitted"


@dataclass(frozen=True)
class Host:
    namespace: str
    address: str

    @property
    def launcher(self) -> tuple[str, ...]:
        """Put before a command, this runs it on the host."""
        return ("ip", "netns", "exec", self.namespace)

    def run(self, command: str, stdin: str = "") -> str:
        arguments = [*self.launcher, *command.split()]
        return subprocess.check_output(arguments, input=stdin, text=True)


class Network:
    """`round_trip_ms` is between any two sites, and `megabits` is each site's link, each way."""

    def __init__(self, round_trip_ms: float, megabits: int | None = None) -> None:
        self._delay_ms = round_trip_ms / 4
        self._megabits = megabits
        self._folder = tempfile.TemporaryDirectory(prefix="skep-net-")
        self._hosts: list[Host] = []
        self._sites: list[str] = []
        self._processes: list[subprocess.Popen[bytes]] = []
        self._core = self._add_namespace("core", "")
        self._add_bridge("wan")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.communicate()
        for host in self._hosts:
            subprocess.run(["ip", "netns", "delete", host.namespace], check=True)
        self._folder.cleanup()

    def add_host(self, site: str, name: str) -> Host:
        if site not in self._sites:
            self._add_site(site)
        number = len(self._hosts)
        host = self._add_namespace(name, f"10.77.0.{number}")
        self._core.run(f"ip link add host{number} type veth peer eth0 netns {host.namespace}")
        self._core.run(f"ip link set host{number} master {site} up")
        host.run(f"ip address add {host.address}/24 dev eth0")
        host.run("ip link set eth0 up")
        # Offloaded segments would be too large for a tap.
        host.run("ip link set eth0 gso_max_segs 1")
        return host

    def bytes_into(self, site: str) -> int:
        """All that has come over the site's slow link, by its interface's counter."""
        [link] = json.loads(self._core.run(f"ip -json -stats link show {site}-in"))
        return int(link["stats64"]["rx"]["bytes"])

    def isolate(self, host: Host, others: list[Host]) -> None:
        """Drops every packet between the host and these others, as a dead link would."""
        addresses = ", ".join(other.address for other in others)
        chains = (
            f"chain {hook} {{ type filter hook {hook} priority 0; "
            f"ip {end} {{ {addresses} }} drop; }}\n"
            for hook, end in (("input", "saddr"), ("output", "daddr"))
        )
        host.run("nft --file -", f"table ip partition {{\n{''.join(chains)}}}\n")

    def heal(self, host: Host) -> None:
        host.run("nft delete table ip partition")

    def _add_namespace(self, name: str, address: str) -> Host:
        host = Host(f"{Path(self._folder.name).name}-{name}", address)
        subprocess.run(["ip", "netns", "add", host.namespace], check=True)
        self._hosts.append(host)
        host.run("ip link set lo up")
        return host

    def _add_bridge(self, name: str) -> None:
        self._core.run(f"ip link add {name} type bridge")
        self._core.run(f"ip link set {name} up")

    def _add_site(self, site: str) -> None:
        self._sites.append(site)
        self._add_bridge(site)
        for tap, bridge in ((f"{site}-in", site), (f"{site}-out", "wan")):
            self._core.run(f"ip tuntap add {tap} mode tap")
            self._core.run(f"ip link set {tap} master {bridge} txqueuelen 10000 up")
            if self._megabits:
                shaping = f"tbf rate {self._megabits}mbit burst 32k latency 100ms"
                self._core.run(f"tc qdisc add dev {tap} root {shaping}")
        sockets = Path(self._folder.name, site)
        self._start("vde_switch", "--hub", "--tap", f"{site}-in", "--sock", str(sockets))
        deadline = time.monotonic() + READY_SECONDS
        while not (sockets / "ctl").exists():
            if time.monotonic() > deadline:
                raise TimeoutError("vde_switch did not start")
            time.sleep(0.01)
        ends = f"{sockets}:tap://{site}-out"
        # It announces itself on stderr, which would come between the figures.
        self._start("wirefilter", "-v", ends, "-d", str(self._delay_ms), stderr=subprocess.DEVNULL)

    def _start(self, *command: str, stderr: int | None = None) -> None:
        # Each ends when its stdin does, so none outlives this process.
        self._processes.append(
            subprocess.Popen(
                [*self._core.launcher, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
            )
        )
