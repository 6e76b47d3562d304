"""Print a list of items as the upload page reads it."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from crowdsite.files import layouts, lists
from crowdsite.files.errors import BadInput, WrongEncoding
from crowdsite.files.text import OLDER, read_bytes, specimens
from crowdsite.studies.management.base import SiteCommand


class Command(SiteCommand):
    help = "Read a list of items as the upload page does, and print one JSON object per item."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        about = "a table, a workbook, plain text, or references in RIS, BibTeX and the like"
        parser.add_argument("file", type=Path, help=about)
        parser.add_argument("--sheet", default="", metavar="NAME", help="a sheet of a workbook")
        about = "of a file that is not Unicode, such as cp1250"
        parser.add_argument("--encoding", default="", metavar="NAME", help=about)

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"]
        data = read_bytes(path)
        try:
            sheet = lists.read_sheet(data, path.name, options["sheet"], options["encoding"])
        except WrongEncoding:
            self.tell(encodings(data))
            raise
        if sheet.encoding and not options["encoding"]:
            self.tell([f"{path.name} is not Unicode, and is read as {sheet.encoding}."])
            self.tell(encodings(data))
        del data
        layout = lists.guess_layout(sheet, lists.ITEM_ROLES)
        reading = lists.read_items(sheet, layout)
        firsts = dict(reading.duplicates)
        for item in reading.entries:
            values = item._asdict()
            values |= values.pop("reference")._asdict()
            self.stdout.write(json.dumps(values | {"duplicate_of": firsts.get(item.line)}))
        self.tell(notes(sheet, layout, reading))
        if refused := sum(problem.blocking for problem in reading.problems):
            raise BadInput(f"{refused:,} of the rows of {path.name} cannot be imported.")
        if not reading.entries:
            raise BadInput(f"{path.name} has a header but no items.")

    def tell(self, notes: Iterable[str]) -> None:
        for note in notes:
            # A file's own words must not reach the terminal as control codes.
            self.stderr.write("".join(c if c.isprintable() else " " for c in note), str)


def encodings(data: bytes) -> Iterator[str]:
    yield "Choose the encoding in which this line reads right:"
    for encoding, line in specimens(data).items():
        yield f"  --encoding {encoding:<9} {OLDER[encoding]}: {line}"


def notes(
    sheet: lists.Sheet, layout: lists.Layout, reading: lists.Reading[lists.ItemRow]
) -> Iterator[str]:
    if others := [tab for tab in sheet.tabs if tab != sheet.tab]:
        yield f"Sheet: {sheet.tab}. Not read (choose one with --sheet): {', '.join(others)}"
    if sheet.records:
        yield f"Format: {sheet.format}, with one row for each record"
    elif layout.header is None:
        yield "Header: none, so the first row is an item"
    else:
        yield f"Header: row {sheet.rows[layout.header].line}"
    for name, role in zip(reading.columns, layout.roles, strict=True):
        yield f"  {name}: {lists.ITEM_ROLES[role]}"
    for question in layouts.questions(sheet, layout):
        yield f"Is this right? {question}"
    for row in reading.skipped:
        yield f"Row {row.line} is skipped: {' '.join(row.cells).strip()}"
    for line, first_line in reading.duplicates:
        yield f"Row {line} is a duplicate of row {first_line}."
    for line, first_line in reading.doubtful:
        yield f"Row {line} is kept, but may be the same paper as row {first_line}."
    for line, message, blocking in reading.problems:
        yield f"Row {line}{' cannot be imported' if blocking else ''}: {message}"
    yield f"Items: {len(reading.entries):,}, of which duplicates: {len(reading.duplicates):,}"
