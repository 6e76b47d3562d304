"""Fill an empty site from a backup."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.operations import backups


class Command(BaseCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup. Stop the site first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            rows = backups.restore(file)
        except BadInput as error:
            raise CommandError(error) from error
        except DatabaseError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        answers = counted(rows.get(backups.ANSWERS, 0), "answer")
        self.stdout.write(f"Restored {file} into {backups.database_name()}, with {answers}.")
