"""Statements that every answer runs, turned into SQL once.

Building and compiling a queryset takes Django several times as long as the database needs to run
it, and an answer runs some twenty. Use this on that path only, and the ORM everywhere else. It
leans on the ORM's compiler, so a new major version of Django may need a change here.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import connections
from django.db.models import Expression, Field, Func, Model, QuerySet, TextField
from django.db.models.query import get_related_populators

Row = TypeVar("Row")


class Slot(Expression):
    """Stands in a queryset for a value that each call brings."""

    def __init__(self, place: int) -> None:
        super().__init__(Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Lines(Func):
    """All rows' texts as one, each ending a line: far quicker to fetch than hundreds of rows."""

    function = "STRING_AGG"
    template = "COALESCE(%(function)s(%(expressions)s || '\n', ''), '')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT", **extra)


class prepared(Generic[Row]):
    """Decorates a function that builds a queryset, of models or of `values_list` tuples.

    The function runs once, with a `Slot` for each argument. A call then takes numbers, texts or
    times, and gives a list of rows.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._compiled = cache(lambda count: _Select(build(*map(Slot, range(count)))))

    def __call__(self, *values: int | str | datetime) -> list[Row]:
        return self._compiled(len(values)).run(values)

    def first(self, *values: int | str | datetime) -> Row | None:
        return next(iter(self(*values)), None)


class _Select:
    def __init__(self, queryset: Any) -> None:
        compiler = self.compiler = queryset.query.get_compiler(queryset.db)
        sql, self.parameters = compiler.as_sql()
        self.sql = _named(sql)
        columns = [column for column, *_ in compiler.select]
        self.converters = compiler.get_converters(columns)
        self.model = None if queryset._fields is not None else queryset.model
        if self.model:
            self.names = [columns[at].target.attname for at in compiler.klass_info["select_fields"]]
            self.related = get_related_populators(compiler.klass_info, compiler.select, queryset.db)  # type: ignore[call-arg]

    def run(self, values: Sequence[Any]) -> list[Any]:
        connection = connections["default"]
        adapt = connection.ops.adapt_datetimefield_value
        values = [adapt(each) if isinstance(each, datetime) else each for each in values]
        with _cursor(connection) as cursor:
            parameters = [values[p.place] if isinstance(p, Slot) else p for p in self.parameters]
            rows = cursor.execute(self.sql, _by_name(parameters)).fetchall()
        if self.converters:
            rows = list(map(tuple, self.compiler.apply_converters(rows, self.converters)))
        return list(map(self._instance, rows)) if self.model else rows

    def _instance(self, row: Sequence[object]) -> Model:
        assert self.model
        instance: Model = self.model.from_db("default", self.names, row[: len(self.names)])
        for populator in self.related:
            populator.populate(row, instance)
        return instance


def insert(*rows: Model) -> None:
    """Save new rows of one model. A single row gets its id."""
    connection, first = connections["default"], rows[0]
    fields, sql = _insert_sql(type(first), len(rows))
    values = [f.get_db_prep_save(f.pre_save(row, True), connection) for row in rows for f in fields]
    returns = connection.vendor == "postgresql"
    with _cursor(connection) as cursor:
        returning = f' RETURNING "{first._meta.pk.column}"' if returns else ""
        cursor.execute(sql + returning, _by_name(values))
        if first.pk is None and len(rows) == 1:
            first.pk = cursor.fetchone()[0] if returns else cursor.lastrowid
    first._state.adding, first._state.db = False, "default"


def update(row: Model, fields: Sequence[str], **provided: str) -> bool:
    """Save these fields, provided that the stored row has those values. Says whether it had."""
    connection = connections["default"]
    columns, sql = _update_sql(type(row), tuple(fields), tuple(provided))
    values = [each.get_db_prep_save(getattr(row, each.attname), connection) for each in columns]
    with _cursor(connection) as cursor:
        cursor.execute(sql, _by_name([*values, row.pk, *provided.values()]))
        return bool(cursor.rowcount)


def _named(sql: str) -> str:
    """Django turns named placeholders into SQLite's own far more quickly than plain ones."""
    return sql % tuple(f"%(p{place})s" for place in range(sql.count("%s")))


def _by_name(values: Sequence[object]) -> dict[str, object]:
    return {f"p{place}": value for place, value in enumerate(values)}


def _cursor(connection: Any) -> Any:
    """For PostgreSQL, one that sends the values apart, so that the server keeps the plans too."""
    if connection.vendor != "postgresql":
        return connection.cursor()
    from django.db.backends.postgresql.base import ServerBindingCursor

    connection.close_if_health_check_failed()
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return connection._prepare_cursor(ServerBindingCursor(connection.connection))  # type: ignore[call-arg]


def insert_sql(model: type[Model], fields: Sequence[Any], rows: int = 1) -> str:
    names = ", ".join(f'"{field.column}"' for field in fields)
    values = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * rows)
    return f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES {values}'


@cache
def _insert_sql(model: Any, rows: int) -> tuple[list[Any], str]:
    fields = [field for field in model._meta.concrete_fields if field != model._meta.auto_field]
    return fields, _named(insert_sql(model, fields, rows))


@cache
def _update_sql(
    model: Any, names: tuple[str, ...], conditions: tuple[str, ...]
) -> tuple[list[Any], str]:
    fields = [model._meta.get_field(name) for name in names]
    keys = [model._meta.pk, *map(model._meta.get_field, conditions)]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    where = " AND ".join(f'"{field.column}" = %s' for field in keys)
    return fields, _named(f'UPDATE "{model._meta.db_table}" SET {changes} WHERE {where}')
