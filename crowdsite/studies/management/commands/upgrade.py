"""Prepare the database for gunicorn and the workers, as `serve` does for itself."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from crowdsite.files.errors import BadInput
from crowdsite.studies.operations import demos, upgrading


class Command(BaseCommand):
    help = "Create or migrate the database, with a backup that is kept until the data is checked."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add the demo studies, once")

    def handle(self, *args: Any, demo: bool, **options: Any) -> None:
        try:
            upgrading.upgrade()
        except BadInput as error:
            raise CommandError(error) from error
        if demo:
            demos.add_demos()
