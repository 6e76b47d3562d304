"""Backups: one zip file with every table and upload, which either database can read.

It names the migrations that were applied, and tables are read and written as they were at that
point. So a newer Crowdsite can back up an older database, and restore an older backup.
"""

import errno
import io
import json
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from crowdsite.files.durable import make_folder, replacing, written_whole
from crowdsite.files.errors import BadInput
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.operations import dumps

Migration: TypeAlias = tuple[str, str]
Tables: TypeAlias = dict[str, type[Model]]

FORMAT = 2
MANIFEST = "backup.json"
UPLOADS = "uploads/"
LEFT_OUT = ("sessions.", "axes.")
"""They hold sign-in cookies and network addresses, and nobody misses them."""
MADE_BY_MIGRATE = ("contenttypes.contenttype", "auth.permission")
ANSWERS = "studies.answer"
READ_BYTES = 2**20
DAMAGE = (BadZipFile, EOFError, zlib.error, NotImplementedError, RuntimeError)
NONSENSE = (ValueError, KeyError, TypeError, ValidationError, IntegrityError, DataError)


def write(path: Path, progress: Progress = lambda done, total: None) -> dict[str, int]:
    """Back up the site as it is at one moment, while it runs. Gives each table's row count."""
    applied = applied_migrations()
    if not applied:
        raise BadInput(f"There is nothing to back up: {database_name()} has no tables.")
    with written_whole(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        # Before and after the moment, to have files that are being replaced just then.
        _write_uploads(archive)
        with snapshot():
            applied = applied_migrations()
            _write_uploads(archive)
            tables = tables_at(applied)
            rows = {name: table._base_manager.count() for name, table in tables.items()}
            done, total = 0, sum(rows.values())
            for name, table in tables.items():
                for count in _write_table(archive, name, table):
                    progress(done := done + count, total)
        made = timezone.now().isoformat()
        manifest = {"format": FORMAT, "made": made, "migrations": applied, "rows": rows}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return rows


def restore(path: Path, progress: Progress = lambda done, total: None) -> dict[str, int]:
    """Fill an empty site from a backup: all of it, or `BadInput` and no row."""
    with _opened(path) as (archive, manifest):
        migrations = [(app, name) for app, name in manifest["migrations"]]
        tables = tables_at(migrations)
        if tables.keys() != manifest["rows"].keys():
            raise BadZipFile
        _make_empty_tables(migrations)
        done, total = 0, sum(manifest["rows"].values())
        with dumps.loading(list(tables.values())) as finish:
            for name, table in tables.items():
                expected = done + manifest["rows"][name]
                for count in _read_table(archive, name, table, manifest["format"]):
                    progress(done := done + count, total)
                if done != expected:
                    raise BadZipFile
            finish()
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


def _write_table(archive: ZipFile, name: str, table: type[Model]) -> Iterator[int]:
    with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as file:
        yield from dumps.dump(table, file)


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


def _read_table(archive: ZipFile, name: str, table: type[Model], version: int) -> Iterator[int]:
    """Reading a member to its end checks its checksum."""
    member: Any = archive.open(f"tables/{name}.jsonl")
    with io.BufferedReader(member, READ_BYTES) as file:
        yield from dumps.load(table, file, version)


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
