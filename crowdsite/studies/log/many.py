"""Plain SQL for thousands of rows at once, for which Django's bulk methods are too slow."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import Field, JSONField, Model

ROWS_A_STATEMENT = 1000


def insert(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row has a value for each name: text, a number, None, or what JSON can hold."""
    fields = _fields(model, names)
    start = f"INSERT INTO {model._meta.db_table} ({', '.join(map(_column, fields))})"
    with connection.cursor() as cursor:
        for places, values in _batches(fields, rows):
            cursor.execute(f"{start} VALUES {places}", values)


def update(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row has a value for each name, and then its primary key."""
    *fields, pk = every = _fields(model, [*names, model._meta.pk.name])
    start = f"UPDATE {model._meta.db_table} SET"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            changes = ", ".join(f"{_column(field)} = %s" for field in fields)
            cursor.executemany(f"{start} {changes} WHERE {_column(pk)} = %s", _plain(every, rows))
            return
        *changes_, match = (
            f"{_column(field)} = CAST(given.column{n} AS {field.cast_db_type(connection)})"
            for n, field in enumerate(every, 1)
        )
        for places, values in _batches(every, rows):
            given = f"(VALUES {places}) AS given"
            cursor.execute(f"{start} {', '.join(changes_)} FROM {given} WHERE {match}", values)


def delete(model: type[Model], pks: Sequence[Any]) -> None:
    """Nothing cascades, so what refers to them must be gone by the commit."""
    named = f"{_column(model._meta.pk)} IN ({', '.join(['%s'] * len(pks))})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE {named}", list(pks))


def _fields(model: type[Model], names: Sequence[str]) -> list["Field[Any, Any]"]:
    by_name = {field.name: field for field in model._meta.fields}
    return [by_name[name] for name in names]


def _column(field: "Field[Any, Any]") -> str:
    return f'"{field.column}"'


def _plain(
    fields: Sequence["Field[Any, Any]"], rows: Iterable[Sequence[object]]
) -> list[list[Any]]:
    found = [list(row) for row in rows]
    for place in (n for n, field in enumerate(fields) if isinstance(field, JSONField)):
        for row in found:
            row[place] = json.dumps(row[place])
    return found


def _batches(
    fields: Sequence["Field[Any, Any]"], rows: Iterable[Sequence[object]]
) -> Iterator[tuple[str, list[Any]]]:
    found, one = _plain(fields, rows), f"({', '.join(['%s'] * len(fields))})"
    for start in range(0, len(found), ROWS_A_STATEMENT):
        some = found[start : start + ROWS_A_STATEMENT]
        yield ", ".join([one] * len(some)), list(chain.from_iterable(some))
