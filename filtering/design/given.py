"""Items that a script gives, which it may well give again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crowdsite.files import lists
from crowdsite.files.errors import BadField, BadInput
from crowdsite.files.items import MAX_TEXT, ItemContent
from crowdsite.files.lists import ItemRow, Reading
from crowdsite.files.references.citation import Reference
from crowdsite.files.references.profiles import Candidate
from crowdsite.studies.design.validation import entry_at
from crowdsite.studies.models import Study
from filtering.models import records_of


def given(entries: Sequence[Any]) -> Reading[ItemRow]:
    reading: Reading[ItemRow] = Reading([], [])
    for index, entry in enumerate(entries):
        with entry_at(index):
            row = _row(index, entry)
        content = lists.fingerprint(row).hex()
        reading.entries.append(row)
        reading.candidates.append(Candidate(row.id, row.title, row.text, content, row.reference))
    return reading


def _row(index: int, entry: object) -> ItemRow:
    if not isinstance(entry, dict):
        raise BadInput('An item is an object, such as {"id": "7", "title": "…", "text": "…"}.')
    values = {name: value for name, value in entry.items() if value is not None}
    if type(values.get("id")) is int:
        values["id"] = str(values["id"])
    reference = _reference(values.pop("reference", {}))
    item = ItemContent.of(values)
    link = item.link or reference.link
    return ItemRow(index, item.id, item.title, item.text, link, item.fields, {}, None, reference)


def _reference(parts: object) -> Reference:
    if not (isinstance(parts, dict) and parts.keys() <= set(Reference._fields)):
        raise BadField(
            "reference", f"It is an object with some of: {', '.join(Reference._fields)}."
        )
    cells = {name: str(part) if type(part) is int else part for name, part in parts.items() if part}
    for name, cell in cells.items():
        if not isinstance(cell, str) or len(cell) > MAX_TEXT or "\0" in cell:
            raise BadField(
                f"reference.{name}", f"It must be text, of up to {MAX_TEXT:,} characters."
            )
    found = Reference.of_cells(cells)
    usual = "journal article" if found.journal else "other"
    return found._replace(type=found.type or usual) if cells else found


def lacking(study: Study, reading: Reading[ItemRow]) -> Reading[ItemRow]:
    """An item is known by its id, or without one by what it says."""
    known = set(records_of(study).values_list("own_id", "fingerprint"))
    ids, contents = {id_ for id_, _ in known}, {content for _, content in known}
    new = replace(reading, entries=[], candidates=[])
    for row, candidate in zip(reading.entries, reading.candidates, strict=True):
        content = candidate.fingerprint
        if (row.id, content) in known if row.id else content in contents:
            continue
        if row.id and row.id in ids:
            message = f"The id “{row.id}” belongs to an item that says something else."
            raise BadField(f"[{row.line}].id", message)
        known.add((row.id, content))
        ids.add(row.id)
        contents.add(content)
        new.entries.append(row)
        new.candidates.append(candidate)
    return new
