"""Print a list of items as the upload page reads it."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.text import read_bytes
from crowdsite.studies.management.base import SiteCommand


class Command(SiteCommand):
    help = "Read a list of items as the upload page does, and print one JSON object per item."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, TSV, plain text, xlsx, ods or RIS")
        parser.add_argument("--sheet", default="", metavar="NAME", help="a sheet of a workbook")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"]
        sheet = lists.read_sheet(read_bytes(path), path.name, options["sheet"])
        layout = lists.guess_layout(sheet, lists.ITEM_ROLES)
        reading = lists.read_items(sheet, layout)
        for item in reading.entries:
            self.stdout.write(json.dumps(item._asdict()))
        for note in notes(sheet, layout, reading):
            # A file's own words must not reach the terminal as control codes.
            self.stderr.write("".join(c if c.isprintable() else " " for c in note), str)
        if refused := sum(problem.blocking for problem in reading.problems):
            raise BadInput(f"{refused:,} of the rows of {path.name} cannot be imported.")
        if not reading.entries:
            raise BadInput(f"{path.name} has a header but no items.")


def notes(
    sheet: lists.Sheet, layout: lists.Layout, reading: lists.Reading[lists.ItemRow]
) -> Iterator[str]:
    if others := [tab for tab in sheet.tabs if tab != sheet.tab]:
        yield f"Sheet: {sheet.tab}. Not read (choose one with --sheet): {', '.join(others)}"
    if sheet.records:
        yield "Format: RIS, with one row for each record"
    elif layout.header is None:
        yield "Header: none, so the first row is an item"
    else:
        yield f"Header: row {sheet.rows[layout.header].line}"
    for name, role in zip(reading.columns, layout.roles, strict=True):
        yield f"  {name}: {lists.ITEM_ROLES[role]}"
    for row in reading.skipped:
        yield f"Row {row.line} is skipped: {' '.join(row.cells).strip()}"
    for line, first_line in reading.duplicates:
        yield f"Row {line} is a duplicate of row {first_line}."
    for line, message, blocking in reading.problems:
        yield f"Row {line}{' cannot be imported' if blocking else ''}: {message}"
    yield f"Items: {len(reading.entries):,}, of which duplicates: {len(reading.duplicates):,}"
