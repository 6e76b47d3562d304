"""Fill an empty site from a backup."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.management.base import SiteCommand
from crowdsite.studies.management.progress import progress_bar
from crowdsite.studies.operations import backups


class Command(SiteCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup. Stop the site first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with progress_bar("Restoring") as progress:
                rows = backups.restore(file, progress)
        except DatabaseError as error:
            raise BadInput(f"The database cannot be used: {error}") from error
        answers = counted(rows.get(backups.ANSWERS, 0), "answer")
        self.stdout.write(f"Restored {file} into {backups.database_name()}, with {answers}.")
