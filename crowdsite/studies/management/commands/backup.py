"""Write everything that the site holds to one file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.management.progress import progress_bar
from crowdsite.studies.operations import backups


class Command(BaseCommand):
    help = "Write the database and the uploads to one zip file. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("out", type=Path, metavar="OUT")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        try:
            if out.is_file():
                _check_replaceable(out)
            with progress_bar("Backing up") as progress:
                rows = backups.write(out, progress)
        except (BadInput, DatabaseError) as error:
            raise CommandError(f"No backup was made. {error}") from error
        answers = counted(rows.get(backups.ANSWERS, 0), "answer")
        self.stdout.write(f"Wrote {out}, with {answers}. It holds personal data: keep it safe.")


def _check_replaceable(path: Path) -> None:
    """A slip in the name must not cost the database, or any other file."""
    try:
        if path.stat().st_size:
            backups.rows_in(path)
    except BadInput as error:
        raise BadInput(f"{path} exists, and is not an earlier backup.") from error
