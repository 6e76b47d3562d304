"""Reading an exported bundle, with no site and no database. docs/python.md has examples."""

import json
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, takewhile
from os import PathLike
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel

from crowdsite.analysis import Cell, Plain, Row
from crowdsite.files.errors import BadInput
from crowdsite.files.writers import csv_rows
from crowdsite.own_data import checked, one_of

FORMAT = 2
MANIFEST = "manifest.json"
READERS: Mapping[str, Callable[[str], Cell]] = {
    "bool": lambda text: {"true": True, "false": False}[text.lower()],
    "int": int,
    "float": float,
    "str": str,
}
"""The manifest names each column's type, so that an id such as 007 stays text."""


class Manifest(BaseModel):
    format: int
    engine: int | None = None
    kind: str
    title: str = ""
    simulated: bool = False
    tables: dict[str, dict[str, Annotated[str, one_of(list(READERS))]]]


class Bundle:
    """A bundle's zip file, or the folder that it was unpacked into."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        with self._open(MANIFEST) as file:
            stated = json.load(file)
            if stated["format"] > FORMAT:  # First, since a later manifest may have other fields.
                raise BadInput(f"A newer Crowdsite wrote {self.path}. Please upgrade.")
        self.manifest = checked(Manifest, stated, f"{MANIFEST} in {self.path}")
        self.kind, self.tables = self.manifest.kind, self.manifest.tables
        with self._open("study.toml") as file:
            # The lists that follow the settings can be huge, and the tables repeat them.
            head = takewhile(lambda line: not line.startswith("[["), file)
            self.settings: Plain = tomllib.loads("".join(head))
        with self._open("decisions.json") as file:
            self.decisions: Plain = json.load(file)

    def listed(self, name: str) -> Iterator[Plain]:
        """The entries of one of the study file's lists, such as "items", one at a time."""
        with self._open("study.toml") as file:
            lines: list[str] = []
            for line in chain(file, ["[["]):
                if line.startswith("[["):
                    yield from tomllib.loads("".join(lines)).get(name, ())
                    lines.clear()
                lines.append(line)

    def rows(self, table: str) -> list[Row]:
        """A table such as "answers", with numbers as numbers and empty cells as None."""
        return list(self.stream(table))

    def stream(self, table: str) -> Iterator[Row]:
        if table not in self.tables:
            raise BadInput(f"{self.path} has no table {table}. It has {', '.join(self.tables)}.")
        name, types = f"{table}.csv", self.tables[table]
        with self._open(name) as file:
            for number, cells in enumerate(csv_rows(file), 2):
                yield {
                    column: _cell(cells, column, kind, f"{name}, row {number}")
                    for column, kind in types.items()
                }

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[str]]:
        try:
            with (
                self._folder() as folder,
                (folder / name).open("r", encoding="utf-8-sig", newline="") as file,
            ):
                yield file
        except BadInput:
            raise
        except FileNotFoundError as error:
            missing = f"has no {name}" if self.path.exists() else "does not exist"
            raise BadInput(f"{self.path} {missing}.") from error
        except zipfile.BadZipFile as error:
            raise BadInput(f"{self.path} is not a zip file, or is damaged: {error}.") from error
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, zlib.error) as error:
            raise BadInput(f"{name} in {self.path} cannot be read: {error}.") from error

    @contextmanager
    def _folder(self) -> Iterator[Path | zipfile.Path]:
        if self.path.is_dir():
            yield self.path
            return
        with zipfile.ZipFile(self.path) as archive:
            # Zipping an unpacked bundle again puts its files in a folder.
            names = (name for name in archive.namelist() if name.endswith(f"/{MANIFEST}"))
            yield zipfile.Path(archive, next(names, "").removesuffix(MANIFEST))


def _cell(cells: Mapping[str, str], column: str, kind: str, place: str) -> Cell:
    if column not in cells:
        raise BadInput(f"{place} has no column {column}. Was it saved again by a spreadsheet?")
    try:
        return READERS[kind](cells[column]) if cells[column] else None
    except (KeyError, ValueError) as error:
        raise BadInput(f"{place}: {column} cannot be {cells[column][:40]!r}.") from error
