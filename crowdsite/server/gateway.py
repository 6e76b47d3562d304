"""From aiohttp's requests to Django's WSGI application, and back.

The event loop does all the waiting for clients. A thread gets a request once it has arrived whole,
and is free before its reply is sent. So a few threads serve thousands of connections, and they
decide how many database connections the process needs, and how much memory.
"""

import asyncio
import sys
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment
from wsgiref.util import FileWrapper

from aiohttp import HttpVersion11, web
from django.conf import settings
from django.db import connection

from crowdsite.server.rounds import Rounds
from crowdsite.server.turns import Turns

PARTICIPANTS = ("/take/", "/join/")
AT_ONCE = 4
"""Researchers' requests that are served side by side, and on PostgreSQL as many participants'."""
BLOCK = 2**18
"""A longer request or reply waits in a temporary file, and moves in pieces of this size."""
STALLED_SECONDS = 120
"""A client that sends or takes no piece for this long is cut off."""


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    start: bytes
    rest: Any
    """Of a long one, an open file."""


class Gateway:
    """A handler for aiohttp's low-level server."""

    def __init__(self, site: WSGIApplication) -> None:
        self._site = site
        self._participants: Rounds[Reply] | Turns
        if connection.vendor == "sqlite":
            self._participants = Rounds(has_failed=lambda reply: reply.status >= 500)
        else:
            self._participants = Turns(AT_ONCE, "participants")
        self._static = Turns(1, "static")
        self._others = Turns(AT_ONCE, "researchers")

    async def __call__(self, request: web.BaseRequest) -> web.StreamResponse:
        with SpooledTemporaryFile(BLOCK) as body:
            length = await _receive(request, body)
            environ = _environ(request, body, length)
            path, call = environ["PATH_INFO"], partial(_call, self._site, environ)
            served: Future[Reply] | asyncio.Future[Reply]
            if path.startswith(PARTICIPANTS) and length <= BLOCK:
                # Studies take turns. Side by side, one study's requests would only queue for its
                # lock, and slow down the holder.
                served = self._participants.submit(call, queue=path)
            elif path.startswith(settings.STATIC_URL):
                served = self._static.submit(call)
            else:
                served = self._others.submit(call)
            reply = await asyncio.wrap_future(served)
        if reply.rest is None:
            return web.Response(status=reply.status, headers=reply.headers, body=reply.start)
        try:
            return await _send_in_pieces(request, reply)
        finally:
            await asyncio.to_thread(reply.rest.close)


async def _receive(request: web.BaseRequest, body: IO[bytes]) -> int:
    """Fill the file, and give its length."""
    announced, largest = request.content_length or 0, settings.LARGEST_REQUEST
    expects = request.headers.get("Expect", "").lower() == "100-continue"
    if expects and request.version == HttpVersion11 and announced <= largest:
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0  # The reply itself has not begun.
    while (size := max(announced, body.tell())) <= largest:
        if request.content.at_eof():
            return size
        try:
            async with asyncio.timeout(STALLED_SECONDS):
                body.write(await request.content.readany())
        except (ConnectionError, TimeoutError) as error:
            raise web.HTTPRequestTimeout from error
    raise web.HTTPRequestEntityTooLarge(largest, size)


def _environ(request: web.BaseRequest, body: IO[bytes], length: int) -> WSGIEnvironment:
    environ: WSGIEnvironment = {}
    for raw_name, raw_value in request.raw_headers:
        if b"_" not in raw_name:  # It could pass for a header that the proxy has set.
            name = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_")
            value, comma = raw_value.decode("latin-1"), "; " if name == "HTTP_COOKIE" else ", "
            environ[name] = environ[name] + comma + value if name in environ else value
    path, query = (
        part.encode(errors="surrogateescape")
        for part in (request.rel_url.raw_path, request.rel_url.raw_query_string)
    )
    return environ | {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "CONTENT_TYPE": environ.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(length),
        "REMOTE_ADDR": request.remote or "",
        # Only for a request that names no host.
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/{}.{}".format(*request.version),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": FileWrapper,
    }


def _call(site: WSGIApplication, environ: WSGIEnvironment) -> Reply:
    """It may be called again for the same request."""
    environ["wsgi.input"].seek(0)
    started: list[Any] = []
    pieces: Any = site(environ.copy(), lambda *given: started.extend(given))  # type: ignore[arg-type]
    file = pieces.filelike if isinstance(pieces, FileWrapper) else _spooled(pieces)
    with ExitStack() as stack:
        stack.callback(file.close)
        start = file.read(BLOCK)
        is_long = len(start) == BLOCK and environ["REQUEST_METHOD"] != "HEAD"
        if is_long:
            stack.pop_all()
    status, headers = started
    headers = [*headers, ("Server", "Crowdsite")]
    return Reply(int(status[:3]), headers, start, file if is_long else None)


def _spooled(pieces: Iterable[bytes]) -> IO[bytes]:
    """On the view's own thread, since a streamed reply may read the database."""
    with ExitStack() as on_failure, closing(pieces):  # type: ignore[type-var]
        file = on_failure.enter_context(SpooledTemporaryFile(BLOCK))
        for piece in pieces:
            file.write(piece)
        file.seek(0)
        on_failure.pop_all()
    return file


async def _send_in_pieces(request: web.BaseRequest, reply: Reply) -> web.StreamResponse:
    response, piece = web.StreamResponse(status=reply.status, headers=reply.headers), reply.start
    try:
        await response.prepare(request)
        while piece:
            async with asyncio.timeout(STALLED_SECONDS):
                await response.write(piece)
            piece = await asyncio.to_thread(reply.rest.read, BLOCK)
    except (ConnectionError, TimeoutError):
        if request.transport:
            request.transport.abort()
    return response
