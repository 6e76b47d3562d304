"""Plain SQL, for the statements that every answer runs.

Django takes several times as long to compile a queryset as the database takes to run it. Even
`raw` works out every column's converters on each call, which `Columns` does once.
"""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeAlias, TypeVar

from django.db import connections, models

M = TypeVar("M", bound=models.Model)
Statement: TypeAlias = tuple[str, Sequence[object]]
"""With its values."""


def run(sql: str, *values: object) -> list[tuple[Any, ...]]:
    """Run one statement, and give any rows. Dictionaries go in as JSON."""
    connection: Any = connections["default"]
    adapt: dict[type, Callable[[Any], Any]]
    adapt = {dict: json.dumps, datetime: connection.ops.adapt_datetimefield_value}
    given = [adapt[type(each)](each) if type(each) in adapt else each for each in values]
    rows: list[tuple[Any, ...]] = connection.run_often(sql, given)
    return rows


def together(*writes: Statement) -> list[tuple[Any, ...]]:
    """Run writes, and give the last one's rows. No two of them may touch the same row.

    PostgreSQL gets them as one statement, which saves trips while a study is locked.
    """
    *others, (last, last_values) = writes
    if others and connections["default"].vendor == "postgresql":
        parts = ", ".join(f"write{n} AS ({sql})" for n, (sql, _) in enumerate(others))
        return run(f"WITH {parts} {last}", *(each for _, values in writes for each in values))
    for sql, values in others:
        run(sql, *values)
    return run(last, *last_values)


class Columns:
    """Some fields of a model, by default all: how to select them, and how to read the result."""

    def __init__(self, model: type[models.Model], names: Sequence[str] = ()) -> None:
        fields: list[Any] = [*map(model._meta.get_field, names)] or [*model._meta.fields]
        self.table, self.count = model._meta.db_table, len(fields)
        self.sql = ", ".join(f'{self.table}."{field.column}"' for field in fields)
        self._readers: list[tuple[int, Callable[[Any], Any]]] = []
        for place, field in enumerate(fields):
            if isinstance(field, models.JSONField):
                self._readers.append((place, json.loads))
            elif isinstance(field, models.DateTimeField):  # SQLite keeps no time zone.
                self._readers.append((place, lambda time: time.replace(tzinfo=UTC)))
            elif isinstance(field, models.DecimalField):
                self._readers.append((place, field.to_python))

    def read(self, row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for place, read in self._readers:
            values[place] = None if values[place] is None else read(values[place])
        return values


columns = cache(Columns)


def instances(model: type[M], condition: str, *values: object) -> list[M]:
    own = columns(model)
    rows = run(f"SELECT {own.sql} FROM {own.table} WHERE {condition}", *values)
    return [model.from_db("default", [], own.read(row)) for row in rows]


def first(model: type[M], condition: str, *values: object) -> M | None:
    return next(iter(instances(model, condition, *values)), None)


def joined(wanted: Sequence[type[models.Model]], source: str, *values: object) -> list[Any]:
    """From the first row of a join, an instance of each model that it has. Empty without a row."""
    parts = [columns(model) for model in wanted]
    rows = run(f"SELECT {', '.join(part.sql for part in parts)} FROM {source}", *values)
    found, rest = [], rows[0] if rows else ()
    for model, part in zip(wanted, parts, strict=True):
        own, rest = rest[: part.count], rest[part.count :]
        if own.count(None) < len(own):
            found.append(model.from_db("default", [], part.read(own)))
    return found
