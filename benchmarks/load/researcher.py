"""A simulated researcher, who watches the findings and decides things while people answer."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape

from benchmarks.load import world
from benchmarks.load.crowd import HIDDEN, Client
from benchmarks.load.sites import Site

FORM = re.compile(r'<form method="post" action="([^"]*)"(.*?)</form>', re.DOTALL)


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


class Researcher:
    """Each decision is about the study's earliest people, items or terms, which costs the most."""

    def __init__(self, client: Client, kind: str) -> None:
        self._client, self._kind, self._root = client, kind, f"/studies/{kind}/"
        self.decisions = 0

    def watch(self) -> float:
        return load(self._client, self._root)

    def work(self) -> float:
        """Decide one thing, and give the seconds that the findings then take."""
        if self.decisions % 2 == 0:
            self._press("participants/", "decision", "leave_out")
        elif self._kind == "mining":
            self._press("design/terms/", "action", "reject")
        else:
            item = f"items/{1 + self.decisions}/"
            self._press(item, "decision", "kept", reason="It is known to pass.")
        self.decisions += 1
        return self.watch()

    def _press(self, page: str, name: str, value: str, **fields: str) -> None:
        """The first such button on the page."""
        for address, form in FORM.findall(self._client.request(self._root + page).text):
            if f'name="{name}" value="{value}"' in form:
                hidden = {key: unescape(text) for key, text in HIDDEN.findall(form)}
                status = self._client.request(address, {**hidden, **fields, name: value}).status
                assert status == 200, f"{address} gave {status}"
                return
        raise AssertionError(f"{page} has no button {value}")
