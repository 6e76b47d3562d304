"""Plain SQL, for the statements that every answer runs.

Django takes several times as long to compile a queryset as the database takes to run it. Even
`raw` works out every column's converters on each call, which `instances` does once.
"""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from django.db import connections, models

M = TypeVar("M", bound=models.Model)


def run(sql: str, *values: object) -> list[tuple[Any, ...]]:
    """Run one statement, and give any rows. Dictionaries go in as JSON."""
    connection: Any = connections["default"]
    adapt: dict[type, Callable[[Any], Any]]
    adapt = {dict: json.dumps, datetime: connection.ops.adapt_datetimefield_value}
    given: list[Any] = [adapt[type(each)](each) if type(each) in adapt else each for each in values]
    is_postgresql = connection.vendor == "postgresql"
    with connection.preparing_cursor() if is_postgresql else connection.cursor() as cursor:
        cursor.execute(sql, given)
        return list(cursor.fetchall()) if cursor.description else []


def instances(model: type[M], condition: str, *values: object) -> list[M]:
    select, readers = _columns(model)
    found = [list(row) for row in run(f"{select} WHERE {condition}", *values)]
    for row in found:
        for place, read in readers:
            row[place] = None if row[place] is None else read(row[place])
    return [model.from_db("default", [], row) for row in found]


def first(model: type[M], condition: str, *values: object) -> M | None:
    return next(iter(instances(model, condition, *values)), None)


@cache
def _columns(model: type[models.Model]) -> tuple[str, list[tuple[int, Callable[[Any], Any]]]]:
    """The start of a statement that reads whole rows, and what turns some columns into values."""
    fields, readers = model._meta.fields, list[tuple[int, Callable[[Any], Any]]]()
    for place, field in enumerate(fields):
        if isinstance(field, models.JSONField):
            readers.append((place, json.loads))
        elif isinstance(field, models.DateTimeField):  # SQLite keeps no time zone.
            readers.append((place, lambda time: time.replace(tzinfo=UTC)))
        elif isinstance(field, models.DecimalField):
            readers.append((place, field.to_python))
    names = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {names} FROM {model._meta.db_table}", readers
