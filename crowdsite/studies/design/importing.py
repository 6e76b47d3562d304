"""Bringing in a list: it waits in a file while the researcher checks how it is read."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.durable import replacing
from crowdsite.files.errors import BadInput
from crowdsite.files.text import read_bytes, specimens
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.models import Job, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.workers import jobs

KEPT_SECONDS = 24 * 3600
PASTED = "The pasted list"
GIVEN = "given"
"""Among the arguments of a job that adds a script's list, the number of its entries."""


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

    @classmethod
    def queue(cls, study: Study) -> list["Staged"]:
        """The files that were uploaded together, and still wait for their turn."""
        begun = study.jobs.filter(name="import").values_list("arguments__token", flat=True)
        places = {}
        for path in (study.uploads / "incoming").glob("*.place"):
            with suppress(FileNotFoundError):
                places[path.stem] = path.read_text(encoding="ascii")
        return [
            cls(study, token) for token in sorted(places.keys() - begun, key=places.__getitem__)
        ]

    def enqueue(self, place: int) -> None:
        self._path.with_suffix(".place").write_text(f"{time.time():.0f} {place:04}", "ascii")

    @property
    def name(self) -> str:
        return self._path.with_suffix(".name").read_text(encoding="utf-8")

    @property
    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self._path.stat().st_size
        return 0

    def content(self) -> bytes:
        if not self._path.exists():
            raise BadInput("This list is imported already, or waited too long. Add it again.")
        return read_bytes(self._path)

    def sheet(self, tab: str = "", encoding: str = "") -> lists.Sheet:
        content = self.content()
        if self.name == PASTED:
            return lists.pasted_sheet(self._path.read_text(encoding="utf-8"))
        return lists.read_sheet(content, self.name, tab, encoding)

    def specimens(self) -> dict[str, str]:
        return specimens(read_bytes(self._path))

    def discard(self) -> None:
        for path in (self._path.with_suffix(suffix) for suffix in (".place", "", ".name")):
            path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return self.study.uploads / "incoming" / self.token


@jobs.work("import")
def run_import(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    importer, chosen = kinds.of(job.study).importer, job.arguments
    staged = Staged(job.study, chosen["token"])
    if GIVEN in chosen:
        return _store_given(job, staged, progress)

    def read() -> lists.Reading[Any]:
        layout = lists.Layout(chosen["header"], tuple(chosen["roles"]))
        return importer.read(staged.sheet(chosen["tab"], chosen.get("encoding", "")), layout)

    result = importer.store(job, read, progress)
    staged.discard()
    return result


def _store_given(job: Job, staged: Staged, progress: Progress) -> Plain:
    """Lists take turns, since a script cannot be asked to try again later."""
    study, importer = staged.study, kinds.of(staged.study).importer
    unfinished = study.jobs.filter(state__in=(Job.State.WAITING, Job.State.RUNNING))
    is_begun = jobs.plan_of(job) is not None
    if not is_begun and (unfinished.filter(name="import", pk__lt=job.pk) or jobs.changing(study)):
        raise jobs.NotYet

    @cache
    def read() -> lists.Reading[Any]:
        return importer.lacking(study, importer.given(from_json(staged.content())))

    try:
        result = importer.store(job, read, progress) if is_begun or read().entries else {"added": 0}
    except jobs.Busy as error:
        raise jobs.NotYet from error
    except BadInput:
        staged.discard()
        raise
    staged.discard()
    return result
