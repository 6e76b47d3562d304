"""How a list would be read, cut down to what its preview shows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crowdsite.files import layouts, lists
from crowdsite.studies import kinds
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.kinds.design import Preview
from crowdsite.studies.workers import dispatch

SAMPLE_ROWS = 8
LISTED = 100
HEADER_CHOICES = 20
LONG_BYTES, LONG_ROWS = 2**20, 10_000
"""A longer file, or a study with more rows to match it against, is read in a process of its own."""


class Choices(NamedTuple):
    """The researcher's. The header and the roles hold only for the sheet that they have seen."""

    tab: str
    encoding: str
    seen: tuple[str | None, str | None]
    """That sheet's tab and encoding."""
    header: int | None
    roles: tuple[str, ...] | None
    """None once they have chosen another header."""


@dataclass(frozen=True)
class Look:
    """The sheet, the reading and the preview keep only their first rows."""

    sheet: lists.Sheet
    layout: lists.Layout
    reading: lists.Reading[Any]
    preview: Preview
    sample: list[lists.Row]
    questions: list[str]
    counts: dict[str, int]

    @property
    def signature(self) -> str:
        return f"{self.sheet.tab} {self.layout.header} {' '.join(self.layout.roles)}"


def look(staged: Staged, choices: Choices, *, match: bool) -> Look:
    """Raises `BadInput`. Without `match`, which takes the longest, no repeat is looked for."""
    rows = kinds.of(staged.study).importer.size(staged.study) if match else 0
    if staged.size > LONG_BYTES or rows > LONG_ROWS:
        return dispatch.apart(_look, staged, choices, match)
    return _look(staged, choices, match)


def _look(staged: Staged, choices: Choices, match: bool) -> Look:
    importer = kinds.of(staged.study).importer
    sheet = staged.sheet(choices.tab, choices.encoding)
    if choices.seen != (sheet.tab, sheet.encoding):
        layout = lists.guess_layout(sheet, importer.ROLES)
    elif choices.roles is None:
        layout = lists.guess_layout(sheet, importer.ROLES, choices.header)
    else:
        layout = lists.Layout(choices.header, choices.roles)
    reading = importer.read(sheet, layout)
    preview = importer.preview(staged.study, reading) if match else Preview({})
    first = 0 if layout.header is None else layout.header + 1
    return Look(
        replace(sheet, rows=sheet.rows[:HEADER_CHOICES], records=sheet.records[:1], faults={}),
        layout,
        lists.Reading(
            reading.columns,
            reading.skipped[:LISTED],
            reading.entries[:SAMPLE_ROWS],
            reading.problems[:LISTED],
        ),
        preview._replace(repeats=dict(sorted(preview.repeats.items())[:LISTED])),
        sheet.rows[first : first + SAMPLE_ROWS],
        list(layouts.questions(sheet, layout)),
        {
            "records": len(sheet.records),
            "problems": len(reading.problems),
            "blocked": len({problem.line for problem in reading.problems if problem.blocking}),
            "repeated": len(preview.repeats),
            "new": len(reading.entries) - len(preview.repeats),
        },
    )
