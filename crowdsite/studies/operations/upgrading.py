"""Bringing the database up to this version of Crowdsite, with a copy to fall back on."""

import logging
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from crowdsite.files.errors import BadInput
from crowdsite.studies.operations import backups

logger = logging.getLogger(__name__)

COPY = "before-upgrade-{}.zip"
IRREPLACEABLE = ("auth.user", "studies.study", "studies.participant", backups.ANSWERS)
"""No migration may lose a row of these."""


def upgrade() -> None:
    """The copy goes once the data is checked, so that erased people do not live on in it."""
    try:
        applied = backups.applied_migrations()
        present = backups.tables_at(applied)
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except DatabaseError as error:
        raise BadInput(f"The database cannot be used: {error}") from error
    # Earlier copies are from attempts that failed, or were cut off.
    found = sorted(settings.DATA.glob(COPY.format("*")))
    try:
        damaged = list(filter(backups.is_damaged, found))
    except OSError as error:
        raise BadInput(f"A copy from an earlier upgrade cannot be read: {error}") from error
    copies = [copy for copy in found if copy not in damaged]
    if pending and present:
        copies.append(settings.DATA / COPY.format(f"{timezone.now():%Y%m%d-%H%M%S-%f}"))
        backups.write(copies[-1])
    try:
        if pending:
            if not connection.introspection.table_names():
                create_tables(connection)
            call_command("migrate", verbosity=0, interactive=False)
        if copies or damaged:
            _check(copies)
    except Exception as error:
        if not (copies or damaged):
            raise
        if not copies:
            raise BadInput(
                f"The upgrade failed: {error}\nThe copy that was made before it is damaged. "
                "`restore` your latest backup into an empty data folder or database."
            ) from error
        raise BadInput(
            f"The upgrade failed: {error}\nThe data as it was is in {copies[0]}. Go back to the "
            "earlier Crowdsite, and `restore` that file into an empty data folder or database."
        ) from error
    for copy in damaged:
        logger.warning(
            "%s was damaged, and has been removed. The database is sound, but its rows could not "
            "be counted against that copy.",
            copy.name,
        )
    for copy in copies + damaged:
        copy.unlink()


def create_tables(database: BaseDatabaseWrapper) -> None:
    """In an empty database, straight from the models: all migrations in turn take seconds."""
    executor = MigrationExecutor(database)
    with database.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        editor.create_model(executor.recorder.Migration)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)


def _check(copies: list[Path]) -> None:
    tables = backups.tables_at(backups.applied_migrations())
    connection.check_constraints()
    for table in tables.values():
        table._base_manager.first()  # Fails unless the table has the columns that it should.
    for before in map(backups.rows_in, copies):
        for name in IRREPLACEABLE:
            if (now := tables[name]._base_manager.count()) < before.get(name, 0):
                raise BadInput(f"{name} had {before[name]:,} rows, and now has {now:,}.")
