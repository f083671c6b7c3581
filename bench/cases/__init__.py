"""Every case, in the order in which they run. A module here holds one family of them."""

from bench.cases import commands, factor, footprint, matmul, transfer

CASES = [*matmul.CASES, *factor.CASES, *commands.CASES, *transfer.CASES, *footprint.CASES]
