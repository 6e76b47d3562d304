"""Bringing in a list: it waits in a file while the researcher checks how it is read."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.durable import replacing
from crowdsite.files.errors import BadInput
from crowdsite.files.text import read_bytes
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.models import Job, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.workers import jobs

KEPT_SECONDS = 24 * 3600
PASTED = "The pasted list"


@dataclass(frozen=True)
class Staged:
    """A list that has been uploaded or pasted, and not yet imported."""

    study: Study
    token: str

    @classmethod
    def of(cls, study: Study, name: str, content: Iterator[bytes]) -> "Staged":
        staged = cls(study, new_token())
        staged._path.parent.mkdir(parents=True, exist_ok=True)
        for old in staged._path.parent.iterdir():
            with suppress(FileNotFoundError):  # Another upload may be at work here.
                if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                    shutil.rmtree(old) if old.is_dir() else old.unlink()
        try:
            staged._path.with_suffix(".name").write_text(name, encoding="utf-8", errors="replace")
            with replacing(staged._path) as file:  # Half a list would read as a shorter one.
                file.writelines(content)
        except OSError:
            staged.discard()
            raise
        return staged

    def sheet(self, tab: str = "") -> lists.Sheet:
        if not self._path.exists():
            raise BadInput("This list is imported already, or waited too long. Add it again.")
        name = self._path.with_suffix(".name").read_text(encoding="utf-8")
        if name == PASTED:
            return lists.pasted_sheet(self._path.read_text(encoding="utf-8"))
        return lists.read_sheet(read_bytes(self._path), name, tab)

    def discard(self) -> None:
        for path in (self._path, self._path.with_suffix(".name")):
            path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return self.study.uploads / "incoming" / self.token


def repeats(study: Study, reading: lists.Reading[Any]) -> dict[int, int | None]:
    """The lines that repeat something: an earlier line, or with None, what the study has."""
    present = dict.fromkeys(kinds.of(study).importer.present(study, reading.entries))
    return {**present, **dict(reading.duplicates)}


@jobs.work("import")
def run_import(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    importer, chosen = kinds.of(job.study).importer, job.arguments
    staged = Staged(job.study, chosen["token"])
    layout = lists.Layout(chosen["header"], tuple(chosen["roles"]))
    reading = importer.read(staged.sheet(chosen["tab"]), layout)
    dropped = {} if chosen["keep_repeats"] else repeats(job.study, reading)
    entries = [entry for entry in reading.entries if entry.line not in dropped]
    if not entries:
        raise BadInput("The study has all of these already.")
    added = importer.store(job, reading, entries, progress)
    staged.discard()
    return {"added": added}
