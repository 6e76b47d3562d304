"""A table for export, and a file that can be downloaded."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crowdsite.analysis import Cell
from crowdsite.files.writers import CHUNK, csv_chunks, write_xlsx
from crowdsite.studies.models import Role, Study


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, str]
    """Each column's name, with its line for the codebook."""
    rows: Iterable[Sequence[Cell]]

    def csv(self) -> Iterator[bytes]:
        return csv_chunks(list(self.columns), self.rows)

    def xlsx(self, name: str) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as file:
            write_xlsx(file, {name: (list(self.columns), self.rows)})
            file.seek(0)
            while chunk := file.read(CHUNK):
                yield chunk


@dataclass(frozen=True)
class Download:
    name: str
    """The file's name, after the study's slug."""
    label: str
    help: str
    chunks: Callable[[Study], Iterator[bytes]]
    role: Role = Role.EDITOR
