"""Real devices at two sites, under random faults. scripts/soak runs it."""

import argparse
import collections
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from customers import HANG_SECONDS, Customer, expect

from bench.network import Network, why_unavailable
from bench.sites import ROOT, SiteGrid, wait_until
from tests.faults.harm import descendants_of, flip_a_byte, stored_files

SKEP = Path(os.environ["SKEP_PROGRAM"])
SKIPPED = 77
SECONDS_BETWEEN_FAULTS = 2.5
STOP_SECONDS = 120
KERNELS = [f"--kernel={SKEP.parents[1] / 'examples' / name}" for name in ("heat", "sample_sort")]
# One worker has another build of a user's kind.
SUM_TERMS = {"desk": 100, "laptop": 100, "pi": 1}
SERVERS = {"shelf": ("home", "--hosts", "results"), "nas": ("office",), "tower": ("office",)}
WORKERS = {"desk": "home", "laptop": "office", "pi": "office"}
FAULTS = ("kill", "kill", "terminate", "shut_down", "freeze", "cut", "cut", "rot", "kill a client")
CLIENTS = {"study": "home", "netbook": "office"}


class Soak:
    def __init__(self, network, grid, seed):
        self.network, self.grid = network, grid
        self.random = random.Random(seed)
        self.faults = collections.Counter()
        self.history = []
        # For each device under a fault: when that is due to end, and a call that ends it if it can.
        self.mending = {}
        self.options = {ROOT: ("--slots", "0")}
        for name, (site, *options) in SERVERS.items():
            grid.add_server(site, name, *options)
            self.options[name] = ("--slots", "0", *options)
        for name, site in WORKERS.items():
            sums = f"--kernel={SKEP.parents[1]}/tests/faults/sum_of_{SUM_TERMS[name]}"
            self.options[name] = ("--allow-commands", "--lease", "5s", *KERNELS, sums)
            grid.add_worker_at(site, name, *self.options[name][1:])
        self.closing = threading.Event()
        self.customers = []
        for name, site in CLIENTS.items():
            grid.hosts[name] = network.add_host(site, name)
            grid.device(name).output("join", grid.invite(), "--name", name)
            for twin in "ab":
                self.customers.append(
                    Customer(
                        f"{name}-{twin}",
                        grid.device(name),
                        self.random.getrandbits(32),
                        self.closing,
                    )
                )
        self.coordinators = set()

    def restart(self, name):
        log = self.grid.log(name)
        with log.with_suffix(".earlier").open("ab") as earlier:
            earlier.write(log.read_bytes())
        self.note_coordinators(name)
        listen = ("--listen", f"{self.grid.hosts[name].address}:7537")
        verb = ("work", "--slots", "2") if name in WORKERS else ("serve", *listen)
        self.grid.start(name, *verb, *self.options[name])
        return True

    def note_coordinators(self, name):
        if "coordinating " in self.grid.log(name).read_text():
            self.coordinators.add(name)

    def strike(self):
        outage = self.random.uniform(0.1, self.random.choice([1, 4, 16]))
        fault = self.random.choice(FAULTS)
        if fault == "kill a client":
            commands = [command for customer in self.customers if (command := customer.posting)]
            if not commands:
                return
            name = "a command"
            self.random.choice(commands).kill()
        else:
            free = [
                name
                for name in (self.grid.hosts if fault == "cut" else self.options)
                if name not in self.mending
            ]
            if not free:
                return
            name = self.random.choice(free)
            self.mending[name] = (time.monotonic() + outage, getattr(self, fault)(name))
        self.faults[fault] += 1
        self.history.append(f"{time.strftime('%X')} {fault} {name} for {outage:.1f} s")

    def kill(self, name):
        self.grid.process(name).kill()
        self.grid.process(name).wait()
        return lambda: self.restart(name)

    def terminate(self, name):
        process = self.grid.process(name)
        # Until it is ready, it has nothing to hand back and does not catch the signal.
        ready = any(
            words in self.grid.log(name).read_text() for words in ("serving on", "working as")
        )
        process.terminate()
        deadline = time.monotonic() + STOP_SECONDS

        def mend():
            expect(time.monotonic() < deadline, f"{name} does not stop")
            expect(
                process.poll() in (None, 0, 0 if ready else -signal.SIGTERM),
                f"{name} stopped with {process.returncode}",
            )
            return process.returncode is not None and self.restart(name)

        return mend

    def shut_down(self, name):
        """SIGTERM to a device and all its descendants."""
        descendants = descendants_of(self.grid.process(name).pid)
        mend = self.terminate(name)
        for descendant in descendants:
            with contextlib.suppress(ProcessLookupError):
                os.kill(descendant, signal.SIGTERM)
        return mend

    def rot(self, name):
        """A server's blob may be the only copy, so a job may then fail, but never go wrong."""
        folder = "cache" if name in WORKERS else "blobs"
        if folder == "blobs":
            for customer in self.customers:
                customer.rotted = time.monotonic()
        for path in stored_files(self.grid.device(name).home / folder):
            flip_a_byte(path)
        return lambda: True

    def freeze(self, name):
        self.grid.process(name).send_signal(signal.SIGSTOP)
        return lambda: self.grid.process(name).send_signal(signal.SIGCONT) or True

    def cut(self, name):
        host = self.grid.hosts[name]
        others = [other for other in self.grid.hosts.values() if other != host]
        self.network.isolate(host, self.random.sample(others, self.random.choice([2, len(others)])))
        return lambda: self.network.heal(host) or True

    def tend(self):
        time.sleep(0.05)
        for name, (due, mend) in list(self.mending.items()):
            if time.monotonic() >= due and mend():
                del self.mending[name]
        for name in self.options.keys() - self.mending.keys():
            expect(
                self.grid.process(name).poll() is None,
                f"{name} ended by itself, with {self.grid.process(name).returncode}",
            )
        for customer in self.customers:
            expect(customer.failure is None, customer.failure)

    def run(self, seconds):
        for customer in self.customers:
            customer.start()
        start = next_fault = time.monotonic()
        while time.monotonic() < start + seconds:
            self.tend()
            if time.monotonic() >= next_fault:
                self.strike()
                next_fault += self.random.uniform(0, 2 * SECONDS_BETWEEN_FAULTS)
        self.closing.set()
        while self.mending or any(customer.is_alive() for customer in self.customers):
            expect(time.monotonic() < start + seconds + 3 * HANG_SECONDS, "it never settles")
            self.tend()
        self.tend()

    def expect_a_clean_end(self):
        expect(
            self.grid.root.output("jobs", "--json").strip() == "[]", "a removed job is still listed"
        )
        wait_until(
            "all are back",
            lambda: (
                self.grid.root.output("devices", "--json").count('"online":true')
                == len(self.options)
            ),
        )
        for name in reversed(self.options):
            self.note_coordinators(name)
            self.grid.process(name).terminate()
            expect(self.grid.process(name).wait(STOP_SECONDS) == 0, f"{name} did not exit 0")
        for name, host in self.grid.hosts.items():
            left = subprocess.check_output(["ip", "netns", "pids", host.namespace], text=True)
            expect(not left, f"{name} has left processes behind: {left}")

    def abandon(self):
        self.closing.set()
        for name in self.options:
            self.grid.process(name).kill()
        for customer in self.customers:
            customer.give_up()
        kept = Path(tempfile.mkdtemp(prefix="skep-soak-"))
        shutil.copytree(
            self.grid.root.home.parent,
            kept,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns("scratch"),
        )
        (kept / "faults").write_text("\n".join(self.history) + "\n")
        return kept


def describe(counts):
    each = ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
    return f"{counts.total()} ({each})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1800)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if obstacle := why_unavailable():
        print(f"skipped: {obstacle}")
        return SKIPPED
    print(f"seed {options.seed}", flush=True)
    with Network(50) as network, SiteGrid(SKEP, network) as grid:
        soak = Soak(network, grid, options.seed)
        try:
            soak.run(options.seconds)
            soak.expect_a_clean_end()
        except BaseException as failure:
            print(f"FAILED: {failure!r}\nThe homes and logs are in {soak.abandon()}")
            return 1
    checked = sum((customer.checked for customer in soak.customers), collections.Counter())
    print(f"faults: {describe(soak.faults)}\nanswers checked: {describe(checked)}")
    print(f"coordinators: {', '.join(sorted(soak.coordinators)) or 'none'}")
    return 0 if soak.faults and checked else 1


if __name__ == "__main__":
    sys.exit(main())
