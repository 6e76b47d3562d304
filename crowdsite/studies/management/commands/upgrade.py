"""Prepare the database for gunicorn and the workers, as `serve` does for itself."""

from argparse import ArgumentParser
from typing import Any

from crowdsite.studies.management.base import SiteCommand
from crowdsite.studies.operations import demos, upgrading


class Command(SiteCommand):
    help = "Create or migrate the database, with a backup that is kept until the data is checked."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add the demo studies, once")

    def handle(self, *args: Any, demo: bool, **options: Any) -> None:
        upgrading.upgrade()
        if demo:
            demos.add_demos()
