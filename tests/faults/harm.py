"""What goes wrong on real machines."""

import contextlib
import os
import re
from pathlib import Path


def stored_files(folder):
    """The blobs in a server's `blobs`, or the copies in a device's `cache`."""
    return [
        Path(top, name)
        for top, _, names in os.walk(folder)
        for name in names
        if re.fullmatch("[0-9a-f]{64}", name) and "sums" not in Path(top).parts[-2:]
    ]


def flip_a_byte(path, where=0.5):
    """In place, as a disk does: the file keeps its size and its time."""
    with contextlib.suppress(FileNotFoundError):
        before = path.stat()
        path.chmod(0o600)
        with path.open("r+b") as file:
            offset = int(before.st_size * where) | 7
            byte = os.pread(file.fileno(), 1, offset)
            if byte:
                os.pwrite(file.fileno(), bytes([byte[0] ^ 0x10]), offset)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def descendants_of(process):
    found = []
    for task in Path(f"/proc/{process}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, task.read_text().split()):
                found += [child, *descendants_of(child)]
    return found


def is_running(process):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
