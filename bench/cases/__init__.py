"""Every case, in the order in which they run. A module here holds one family of them."""

from bench.cases import (
    commands,
    coordinators,
    factor,
    footprint,
    matmul,
    pooling,
    supersteps,
    transfer,
    web,
)

FAMILIES = (matmul, factor, commands, transfer, footprint, pooling, coordinators, web, supersteps)
CASES = [case for family in FAMILIES for case in family.CASES]
