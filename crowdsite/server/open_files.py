"""The system's limit on open files, of which each connection takes one."""

import sys
from contextlib import suppress

SPARE = 128
"""For the database, the children's pipes, and files that are being sent or received."""


def make_room(connections: int) -> int:
    """Raise this process's limit, and say how many of these connections it can then hold.

    A server that accepts no more than that leaves the others waiting, rather than failing.
    """
    if sys.platform == "win32":  # Sockets do not count as files there.
        return connections
    import resource

    # Twice, since a large request or reply waits in a temporary file.
    wanted = 2 * connections + SPARE
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    now, most = (wanted if each == resource.RLIM_INFINITY else min(each, wanted) for each in limits)
    if now < most:
        with suppress(OSError, ValueError):  # A system may allow less than it says.
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
            now = most
    return min(connections, max(now - SPARE, now // 4))
