"""The ways to arrange two slots. Each gives the device from which to post."""

from collections.abc import Callable

from bench.grid import Device, Grid

SLOTS = 2

Setting = Callable[[Grid], Device]


def private(grid: Grid) -> Device:
    """A private grid has a slot for each core, and the benchmark confines itself to SLOTS cores."""
    return grid.device("alone")


def server(grid: Grid) -> Device:
    grid.serve(slots=SLOTS)
    return grid.root


def workers(grid: Grid) -> Device:
    grid.serve_with_two_workers("--allow-commands")
    return grid.root
