"""Check that a bundle's results follow from its answers."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from crowdsite.analysis import ENGINE_VERSION
from crowdsite.bundle import Bundle
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.replay import differences
from crowdsite.studies.management.base import SiteCommand

SHOWN = 40


class Command(SiteCommand):
    help = "Recompute a bundle's results from its answers. Exits 1 if they differ."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="BUNDLE.zip", help="or its unpacked folder")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        bundle = Bundle(path)
        found = differences(bundle)
        manifest, engine = bundle.manifest, bundle.manifest.engine
        kind = "simulated " * manifest.simulated + manifest.kind
        self.stdout.write(
            f"{path}: a {kind} study, in format {manifest.format}, from engine {engine}."
        )
        for difference in found[:SHOWN]:
            self.stdout.write(difference)
        if found:
            more = f" The first {SHOWN} are shown." * (len(found) > SHOWN)
            other = f" This is engine {ENGINE_VERSION}." * (engine != ENGINE_VERSION)
            raise BadInput(f"{counted(len(found), 'difference')}.{more}{other}")
        self.stdout.write("Its results match what its answers, settings and decisions give.")
