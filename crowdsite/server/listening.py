"""The web server, which `serve` and each of gunicorn's processes run."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from wsgiref.types import WSGIApplication

from aiohttp import web

from crowdsite.server import open_files
from crowdsite.server.gateway import Gateway

logger = logging.getLogger(__name__)

CONNECTIONS = 5000
IDLE_SECONDS = 150
"""Longer than a proxy keeps an idle connection, or it could send an answer into a closing one."""
GRACE_SECONDS = 3
"""For the requests that are under way when it stops."""
LOOK_SECONDS = 0.1
LONGEST_HEADER = 2**16
"""A shared computer has a cookie for each study."""


def run(
    site: WSGIApplication, listeners: Sequence[socket.socket], goes_on: Callable[[], bool]
) -> None:
    """Serve until Ctrl+C, or until `goes_on` says no. It is asked several times a second."""
    asyncio.run(_serve(site, listeners, goes_on))


async def _serve(
    site: WSGIApplication, listeners: Sequence[socket.socket], goes_on: Callable[[], bool]
) -> None:
    room = open_files.make_room(CONNECTIONS)
    server = web.Server(
        Gateway(site),
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=IDLE_SECONDS,
        max_field_size=LONGEST_HEADER,
    )
    try:
        async with asyncio.TaskGroup() as group:
            accepting = [group.create_task(_accept(each, server, room)) for each in listeners]
            while goes_on():
                await asyncio.sleep(LOOK_SECONDS)
            for task in accepting:
                task.cancel()
    finally:
        server.pre_shutdown()
        await server.shutdown(GRACE_SECONDS)


async def _accept(listener: socket.socket, server: web.Server, room: int) -> None:
    """asyncio's own server would accept until no file was left for the database."""
    loop = asyncio.get_running_loop()
    listener.setblocking(False)
    joining: set[asyncio.Task[object]] = set()
    while True:
        while len(server.connections) + len(joining) >= room:
            await asyncio.sleep(LOOK_SECONDS)
        try:
            accepted, _ = await loop.sock_accept(listener)
            # Not awaited, or a busy site would take in only one newcomer between rounds.
            joining.add(task := loop.create_task(loop.connect_accepted_socket(server, accepted)))
            task.add_done_callback(joining.discard)
        except ConnectionError:
            pass  # The client has left already.
        except OSError as error:
            logger.warning("A connection could not be accepted: %s", error)
            await asyncio.sleep(LOOK_SECONDS)
