"""Every case, in the order in which they run. A module here holds one family of them."""

from bench.cases import (
    blobs,
    commands,
    coordinators,
    factor,
    footprint,
    growth,
    numerical,
    planner,
    pooling,
    supersteps,
    tasks,
    transfer,
    tuples,
    web,
)

AGAINST_PEERS = (tasks, commands, tuples, numerical, factor, blobs)
ALONE = (growth, planner, transfer, footprint, pooling, coordinators, web, supersteps)
CASES = [case for family in (*AGAINST_PEERS, *ALONE) for case in family.CASES]
