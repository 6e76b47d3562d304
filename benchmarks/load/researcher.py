"""A simulated researcher, who watches the findings and decides things while people answer."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from http import HTTPStatus

from benchmarks.load import world
from benchmarks.load.crowd import HIDDEN, Client
from benchmarks.load.sites import Site

FORM = re.compile(r'<form method="post" action="([^"]*)"(.*?)</form>', re.DOTALL)
POLL_SECONDS = 0.1


@contextmanager
def signed_in(site: Site, name: str = world.USER) -> Iterator[Client]:
    with Client(site.port) as client:
        form = client.request("/sign-in/").hidden()
        client.request("/sign-in/", {**form, "username": name, "password": world.PASSWORD})
        yield client


def load(client: Client, path: str) -> float:
    """The seconds that a page takes."""
    began = time.monotonic()
    status = client.request(path).status
    assert (status, client.path) == (200, path), f"{path} gave {status} at {client.path}"
    return time.monotonic() - began


def fetch(client: Client, path: str) -> float:
    """The seconds until a file has arrived, at once or by way of its job's page."""
    began = time.monotonic()
    reply = client.request(path)
    if client.path != path:
        while reply.status == HTTPStatus.ACCEPTED:
            time.sleep(POLL_SECONDS)
            reply = client.request(client.path)
        reply = client.request(f"{client.path}file")
    assert "attachment" in reply.headers.get("Content-Disposition", ""), f"{path} gave no file."
    return time.monotonic() - began


def downloads(client: Client, slug: str) -> dict[str, str]:
    """The addresses on a study's export page, by the file's name."""
    page = client.request(f"/studies/{slug}/export/").text
    return {name: path for path, name in re.findall(r'href="([^"]*/export/([^"/]+))"', page)}


class Researcher:
    """They leave people out, and in between approve a new term or decide an item.

    With `from_the_start`, they leave out the first people and reject listed terms, which changes
    the meaning of the whole log.
    """

    def __init__(self, client: Client, kind: str, *, from_the_start: bool = False) -> None:
        self._client, self._kind, self._root = client, kind, f"/studies/{kind}/"
        self._from_the_start = from_the_start
        self.decisions = 0

    def watch(self) -> float:
        return load(self._client, self._root)

    def work(self) -> float:
        """Decide one thing, and give the seconds that the findings then take."""
        if self.decisions % 2 == 0 or not self._decide_on_material():
            order = "number" if self._from_the_start else "-number"
            assert self._press(f"participants/?sort={order}", "decision", "leave_out")
        self.decisions += 1
        return self.watch()

    def _decide_on_material(self) -> bool:
        if self._kind != "mining":
            item = f"items/{1 + self.decisions}/"
            return self._press(item, "decision", "kept", reason="It is known to pass.")
        if self._from_the_start:
            return self._press("design/terms/", "action", "reject")
        return self._press("new-terms/", "action", "approve")

    def _press(self, page: str, name: str, value: str, **fields: str) -> bool:
        """The first such button on the page, if there is one."""
        for address, form in FORM.findall(self._client.request(self._root + page).text):
            if f'name="{name}" value="{value}"' in form:
                hidden = {key: unescape(text) for key, text in HIDDEN.findall(form)}
                status = self._client.request(address, {**hidden, **fields, name: value}).status
                assert status == 200, f"{address} gave {status}"
                return True
        return False
