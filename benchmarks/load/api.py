"""The REST API beside the pages: adding a long list, and reading a page of answers."""

import csv
import io
import statistics
import time
from collections.abc import Callable
from html.parser import HTMLParser
from typing import Any

import requests

from benchmarks.load import world
from benchmarks.load.measures import Row
from benchmarks.load.processes import HOST, wait_for
from benchmarks.load.sites import Site

ITEMS, ROUNDS, PAGES = 10_000, 3, 15


class _Form(HTMLParser):
    """What a browser would send of a page's forms."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.fields: list[tuple[str, str]] = []
        self._select = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "select":
            self._select = given["name"]
        elif tag == "option" and "selected" in given:
            self.fields.append((self._select, given["value"]))
        elif tag == "input" and "name" in given and given.get("type") not in ("checkbox", "file"):
            self.fields.append((given["name"], given.get("value", "")))


class Caller:
    def __init__(self, site: Site) -> None:
        self._root, self._script, self._browser = (
            f"http://{HOST}:{site.port}",
            requests.Session(),
            requests.Session(),
        )
        self._script.trust_env = self._browser.trust_env = False
        token = site.run("token", world.USER).stdout.split()[-1]
        self._script.headers["Authorization"] = f"Bearer {token}"
        self._send("/sign-in/", username=world.USER, password=world.PASSWORD)
        self._items = [
            {"id": str(n), "title": f"Item {n}", "text": f"{n} {world.ITEM_TEXT}"}
            for n in range(ITEMS)
        ]
        self._drafts = 0

    def adding(self) -> Row:
        """Each time runs from sending the list to its being part of an empty draft."""
        ways = (self._upload, self._post)
        rounds = [[_seconds(way, self._draft()) for way in ways] for _ in range(ROUNDS)]
        page, api = map(statistics.median, zip(*rounds, strict=True))
        return {"Upload": f"{page:.1f} s", "API": f"{api:.1f} s", "Ratio": f"{api / page:.2f}"}

    def reading(self, slug: str) -> str:
        """The median over pages of 500 from all over the log."""
        answers = self._call("GET", f"/studies/{slug}/progress")["spent"]
        cursors = range(0, answers - 500, answers // PAGES)
        paths = (f"/studies/{slug}/answers?cursor={cursor}" for cursor in cursors)
        took = statistics.median(
            _seconds(lambda path: self._call("GET", path), path) for path in paths
        )
        return f"{1000 * took:.0f} ms"

    def _draft(self) -> str:
        self._drafts += 1
        file = f'kind = "filtering"\ntitle = "Draft {self._drafts}"\nfiltering.use_text = false'
        return str(self._call("POST", "/studies", data=file)["result"]["slug"])

    def _post(self, slug: str) -> None:
        job = self._call("POST", f"/studies/{slug}/items", json=self._items)
        wait_for(lambda: self._call("GET", f"/jobs/{job['id']}")["state"] == "done", "the items")

    def _upload(self, slug: str) -> None:
        writer = csv.DictWriter(file := io.StringIO(), list(self._items[0]))
        writer.writeheader()
        writer.writerows(self._items)
        address = f"{self._root}/studies/{slug}/import/"
        fields = _Form(self._browser.get(address).text).fields
        preview = self._browser.post(address, fields, files={"file": ("a.csv", file.getvalue())})
        progress = self._browser.post(preview.url, [*_Form(preview.text).fields, ("import", "1")])
        assert "/progress/" in progress.url, "The list was not taken."
        wait_for(lambda: "<progress" not in self._browser.get(progress.url).text, "the items")

    def _send(self, path: str, **fields: str) -> None:
        page = self._browser.get(self._root + path).text
        self._browser.post(self._root + path, dict(_Form(page).fields) | fields).raise_for_status()

    def _call(self, method: str, path: str, **options: Any) -> Any:
        reply = self._script.request(method, f"{self._root}/api/v1{path}", **options)
        reply.raise_for_status()
        return reply.json()


def _seconds(act: Callable[[str], object], argument: str) -> float:
    began = time.monotonic()
    act(argument)
    return time.monotonic() - began
