"""Backups: one zip file with every table and upload, which either database can read.

It names the migrations that were applied, and tables are read and written as they were at that
point. So a newer Crowdsite can back up an older database, and restore an older backup.
"""

import base64
import errno
import json
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import BooleanField, CharField, IntegerField, Model, TextField
from django.utils import timezone

from crowdsite.files.durable import make_folder, replacing, written_whole
from crowdsite.files.errors import BadInput
from crowdsite.studies.log.ledger import snapshot

Migration: TypeAlias = tuple[str, str]
Tables: TypeAlias = dict[str, type[Model]]

FORMAT = 1
MANIFEST = "backup.json"
UPLOADS = "uploads/"
LEFT_OUT = ("sessions.", "axes.")
"""They hold sign-in cookies and network addresses, and nobody misses them."""
MADE_BY_MIGRATE = ("contenttypes.contenttype", "auth.permission")
ANSWERS = "studies.answer"
BATCH = 2000
DAMAGE = (BadZipFile, EOFError, zlib.error, NotImplementedError, RuntimeError)
NONSENSE = (ValueError, KeyError, TypeError, ValidationError, IntegrityError, DataError)


def write(path: Path) -> dict[str, int]:
    """Back up the site as it is at one moment, while it runs. Gives each table's row count."""
    applied = applied_migrations()
    if not applied:
        raise BadInput(f"There is nothing to back up: {database_name()} has no tables.")
    with written_whole(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        # Before and after the moment, to have files that are being replaced just then.
        _write_uploads(archive)
        with snapshot():
            applied = applied_migrations()
            _write_uploads(archive)
            rows = {name: _write_table(archive, name, t) for name, t in tables_at(applied).items()}
        manifest = {"format": FORMAT, "made": timezone.now(), "migrations": applied, "rows": rows}
        archive.writestr(MANIFEST, json.dumps(manifest, default=_plain, indent=1))
    return rows


def restore(path: Path) -> dict[str, int]:
    """Fill an empty site from a backup: all of it, or `BadInput` and no row."""
    with _opened(path) as (archive, manifest):
        migrations = [(app, name) for app, name in manifest["migrations"]]
        tables = tables_at(migrations)
        if archive.testzip() or tables.keys() != manifest["rows"].keys():
            raise BadZipFile
        _make_empty_tables(migrations)
        with transaction.atomic():
            for name, table in tables.items():
                if _read_table(archive, name, table) != manifest["rows"][name]:
                    raise BadZipFile
            connection.check_constraints()
            with connection.cursor() as cursor:
                for sql in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                    cursor.execute(sql)
            _read_uploads(archive)
    call_command("migrate", verbosity=0, interactive=False)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # Or its first plans would be made for empty tables.
    return dict(manifest["rows"])


def rows_in(path: Path) -> dict[str, int]:
    with _opened(path) as (_, manifest):
        return dict(manifest["rows"])


def is_damaged(path: Path) -> bool:
    """It reads the whole file. One that cannot be opened just now is not known to be damaged."""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                return MANIFEST not in archive.namelist() or archive.testzip() is not None
        except (*DAMAGE, ValueError):
            return True
        except OSError as error:
            if error.errno != errno.EINVAL:  # A damaged offset, before the file's start.
                raise
            return True


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def tables_at(migrations: Iterable[Migration], left_out: tuple[str, ...] = LEFT_OUT) -> Tables:
    """The models as they were after these migrations, by label."""
    loader, migrations = MigrationLoader(None), list(migrations)
    if unknown := [each for each in migrations if each not in loader.graph.nodes]:
        raise BadInput(
            f"This data is from a newer Crowdsite, which has the migration {'.'.join(unknown[0])}. "
            "Please upgrade."
        )
    state = loader.graph.make_state(migrations, real_apps=loader.unmigrated_apps)
    models = {m._meta.label_lower: m for m in state.apps.get_models(include_auto_created=True)}
    return {name: model for name, model in models.items() if not name.startswith(left_out)}


def database_name() -> str:
    return f"the database {connection.settings_dict['NAME']}"


def _write_table(archive: ZipFile, name: str, table: type[Model]) -> int:
    """One line of column names, and then one for each row."""
    columns, count = [field.attname for field in table._meta.local_concrete_fields], 0
    encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode
    rows = table._base_manager.order_by("pk").values_list(*columns)
    with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as file:
        file.write(f"{encode(columns)}\n".encode())
        for row in rows.iterator(BATCH // 10):
            file.write(f"{encode(row)}\n".encode())
            count += 1
    return count


def _plain(value: object) -> str:
    """As the field's `to_python` reads it back. Django's own encoder drops microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def _write_uploads(archive: ZipFile) -> None:
    root, written = Path(settings.MEDIA_ROOT), set(archive.namelist())
    for path in sorted(root.rglob("*")):
        name = UPLOADS + path.relative_to(root).as_posix()
        if name not in written and path.is_file():
            with suppress(FileNotFoundError):
                archive.write(path, name, ZIP_STORED)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    try:
        with ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise BadInput(f"{path} is not a backup. `backup` makes one; a bundle is not one.")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise BadInput(f"A newer Crowdsite wrote {path}. Please upgrade.")
            yield archive, manifest
    except OSError as error:
        raise BadInput(f"{error.filename or path} cannot be used: {error.strerror}.") from error
    except DAMAGE + NONSENSE as error:
        raise BadInput(f"{path} is damaged, or is not a backup. Nothing was restored.") from error


def _make_empty_tables(migrations: list[Migration]) -> None:
    present = tables_at(applied_migrations(), left_out=())
    for name, table in present.items():
        if not name.startswith(LEFT_OUT + MADE_BY_MIGRATE) and table._base_manager.exists():
            raise BadInput(
                f"Nothing was restored, since {database_name()} holds data already ({name}). "
                "Name an empty one in CROWDSITE_DATA or DATABASE_URL."
            )
    with connection.schema_editor() as editor:
        for table in present.values():
            if not table._meta.auto_created:
                editor.delete_model(table)
        if present:
            MigrationExecutor(connection).recorder.flush()
    executor = MigrationExecutor(connection)
    steps = {
        step: None for each in migrations for step in executor.loader.graph.forwards_plan(each)
    }
    executor.migrate(None, [(executor.loader.graph.nodes[step], False) for step in steps])


def _read_table(archive: ZipFile, name: str, table: type[Model]) -> int:
    """Not by `bulk_create`, which is far slower, and stamps rows with the present time."""
    by_column, count = {field.attname: field for field in table._meta.local_concrete_fields}, 0
    database = connections["default"]
    with archive.open(f"tables/{name}.jsonl") as file, database.cursor() as cursor:
        fields = [by_column[column] for column in json.loads(file.readline())]
        encoded = [(at, each) for at, each in enumerate(fields) if not _is_plain(each)]
        names = ", ".join(f'"{field.column}"' for field in fields)
        places = ", ".join(["%s"] * len(fields))
        sql = f'INSERT INTO "{table._meta.db_table}" ({names}) VALUES ({places})'
        while rows := [json.loads(line) for line in islice(file, BATCH)]:
            if any(len(row) != len(fields) for row in rows):
                raise BadZipFile
            for row in rows:
                for at, field in encoded:
                    row[at] = field.get_db_prep_save(field.to_python(row[at]), database)
            cursor.executemany(sql, rows)
            count += len(rows)
    return count


def _is_plain(field: Any) -> bool:
    """Whether JSON and the database hold its values alike."""
    own = field.target_field if field.is_relation else field
    return isinstance(own, BooleanField | CharField | IntegerField | TextField)


def _read_uploads(archive: ZipFile) -> None:
    """Uploads have random names, so one that is there already is the same file."""
    with tempfile.TemporaryDirectory(dir=settings.DATA, prefix=".partial-") as folder:
        archive.extractall(
            folder, [each for each in archive.namelist() if each.startswith(UPLOADS)]
        )
        unpacked = Path(folder) / UPLOADS
        make_folder(Path(settings.MEDIA_ROOT), mode=0o700)
        for source in filter(Path.is_file, unpacked.rglob("*")):
            target = Path(settings.MEDIA_ROOT) / source.relative_to(unpacked)
            make_folder(target.parent)
            with source.open("rb") as content, replacing(target) as file:
                shutil.copyfileobj(content, file)
