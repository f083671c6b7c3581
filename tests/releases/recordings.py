"""Recorded messages: a line for each exchange, with the two frames in hexadecimal."""

import msgpack

# A server or a device chooses these, so only their types must stay the same.
CHOSEN = {"age", "held", "release", "address", "message", "capacity", "scratch", "workshop"}
# A server chooses these too, and requests repeat them.
IDS = {"id", "claim", "claims", "lost", "tuples", "version", "cursor", "after", "revision"}
IDS |= {"session", "server"}


def append(path, request, reply):
    with path.open("a") as file:
        file.write(f"{request.hex()} {reply.hex()}\n")


def read(path):
    return [tuple(map(bytes.fromhex, line.split())) for line in path.read_text().splitlines()]


def require_within(then, now, ids, key=None):
    """`now` says all that `then` did, and may say more. `ids` learns what each id has become."""
    assert type(then) is type(now), f"{key} was {then!r}, and is {now!r}"
    if key in CHOSEN:
        return
    if isinstance(then, dict):
        for name, value in then.items():
            assert name in now, f"{name} is missing from {now}"
            require_within(value, now[name], ids, name)
    elif isinstance(then, list):
        for old, new in zip(then, now, strict=True):
            require_within(old, new, ids, key)
    elif key in IDS and then != 0:
        ids.setdefault(then, now)
    else:
        assert msgpack.packb(then) == msgpack.packb(now), f"{key} was {then!r}, and is {now!r}"


def with_ids(value, ids, key=None):
    if isinstance(value, dict):
        return {name: with_ids(item, ids, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_ids(item, ids, key) for item in value]
    return ids.get(value, value) if key in IDS else value
