"""A table's rows as lines of JSON, out of either database and into either.

The first line names the columns, and each further one is a list of rows. Times and JSON stay the
text that the database holds, since making objects of them would take most of the time.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, TypeAlias

from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from pydantic_core import from_json, to_json

Rows: TypeAlias = list[Sequence[Any]]
Converter: TypeAlias = Callable[[Any], Any]

BATCH = 500
CACHE_KILOBYTES = 64_000
"""While SQLite loads, so that an index of random tokens is not written again and again."""
ALIKE = (
    *(models.BooleanField, models.CharField, models.TextField),
    *(models.FloatField, models.IntegerField),
)
"""JSON and both databases hold their values alike."""
AS_TEXT = (models.DateTimeField, models.JSONField)

SQLITE_INDEXES = """
    SELECT format('DROP INDEX "%%w"', name), sql FROM sqlite_master
    WHERE type = 'index' AND sql IS NOT NULL AND tbl_name = %s
"""
POSTGRESQL_INDEXES = """
    WITH ours (id) AS (SELECT quote_ident(%s)::regclass)
    SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM pg_index JOIN ours ON indrelid = id
    WHERE indexrelid NOT IN (SELECT conindid FROM pg_constraint)
    UNION ALL
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', id, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', id, conname, pg_get_constraintdef(oid))
    FROM pg_constraint JOIN ours ON conrelid = id WHERE contype = 'f'
"""


def dump(table: type[models.Model], file: IO[bytes]) -> Iterator[int]:
    """Gives the number of rows in each batch, as it is written. Call it within a snapshot."""
    fields = table._meta.local_concrete_fields
    plain = {at: _plain for at, field in enumerate(fields) if not _is(field, ALIKE + AS_TEXT)}
    file.write(to_json([field.attname for field in fields]) + b"\n")
    with connection.chunked_cursor() as cursor:
        cursor.execute(
            f'SELECT {", ".join(map(_selected, fields))} FROM "{table._meta.db_table}" '
            f'ORDER BY "{table._meta.db_table}"."{table._meta.pk.column}"'
        )
        while rows := cursor.fetchmany(BATCH):
            file.write(to_json(_converted(rows, plain)) + b"\n")
            yield len(rows)


def load(table: type[models.Model], file: IO[bytes], backup_format: int) -> Iterator[int]:
    """The reverse. Not by `bulk_create`, which is far slower, and stamps rows with the time."""
    by_name = {field.attname: field for field in table._meta.local_concrete_fields}
    fields = [by_name[name] for name in json.loads(file.readline())]
    is_first = backup_format == 1
    ready = ALIKE if is_first else ALIKE + AS_TEXT
    readers = {at: _reader(field) for at, field in enumerate(fields) if not _is(field, ready)}
    with _inserting(table._meta.db_table, [field.column for field in fields]) as insert:
        for rows in _single_rows(file) if is_first else map(from_json, file):
            if set(map(len, rows)) != {len(fields)}:
                raise ValueError("A row does not have the table's columns.")
            insert(_converted(rows, readers))
            yield len(rows)


@contextmanager
def loading(tables: Sequence[type[models.Model]]) -> Iterator[Callable[[], None]]:
    """A transaction without indexes and references, which are quicker made once than row by row.

    Call what it gives after the last row. That makes them, and fails if the rows do not fit.
    """
    is_sqlite = connection.vendor == "sqlite"
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as sql:
        if is_sqlite:
            sql.execute(f"PRAGMA cache_size=-{CACHE_KILOBYTES}")
        indexes = SQLITE_INDEXES if is_sqlite else POSTGRESQL_INDEXES
        put_off = [
            statements
            for table in tables
            for statements in sql.execute(indexes, [table._meta.db_table]).fetchall()
        ]
        for drop, _ in put_off:
            sql.execute(drop)

        def finish() -> None:
            for _, create in put_off:
                sql.execute(create)
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), tables):
                sql.execute(statement)

        yield finish


def _selected(field: Any) -> str:
    name = f'"{field.column}"'
    if connection.vendor == "sqlite":
        return f"+{name}"  # An expression has no declared type, so the driver converts nothing.
    if _is(field, models.DateTimeField):
        # To the letter as Django writes it for SQLite, which compares times as text.
        return f"replace(to_char({name}, 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')"
    return f"{name}::text" if _is(field, models.JSONField) else name


@contextmanager
def _inserting(table: str, columns: Iterable[str | None]) -> Iterator[Callable[[Rows], object]]:
    names = [f'"{column}"' for column in columns]
    target = f'"{table}" ({", ".join(names)})'
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})"
            yield lambda rows: cursor.executemany(statement, rows)
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                yield lambda rows: list(map(copy.write_row, rows))


def _single_rows(file: IO[bytes]) -> Iterator[Rows]:
    """Format 1 has a line for each row, with JSON as it is and times in ISO format."""
    while lines := list(islice(file, BATCH)):
        yield json.loads(b"[%b]" % b",".join(lines))


def _is(field: Any, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(field.target_field if field.is_relation else field, kinds)


def _converted(rows: Rows, converters: Mapping[int, Converter]) -> Rows:
    if not converters:
        return rows
    columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
    for at, convert in converters.items():
        columns[at] = [None if value is None else convert(value) for value in columns[at]]
    return list(zip(*columns, strict=True))


def _plain(value: object) -> str:
    """As the field's `to_python` reads it back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: Any) -> Converter:
    if _is(field, models.JSONField):
        return lambda value: "{}" if value == {} else json.dumps(value)
    if _is(field, models.DateTimeField):
        return lambda time: str.replace(time, "T", " ").removesuffix("+00:00")
    if _is(field, models.BinaryField):
        return base64.b64decode
    database = connections["default"]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
