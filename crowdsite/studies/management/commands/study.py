"""Import, list, rebuild and export studies."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from crowdsite.files.durable import written_whole
from crowdsite.files.errors import BadInput
from crowdsite.files.text import read_bytes
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.log.ledger import rebuild_after
from crowdsite.studies.management.base import SiteCommand
from crowdsite.studies.management.progress import progress_bar
from crowdsite.studies.models import Link, Study
from crowdsite.studies.results import bundling, exporting
from crowdsite.studies.results.recomputing import recompute


class Command(SiteCommand):
    help = "Import, list, rebuild and export studies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        new = actions.add_parser("import", help="make a study from a TOML file")
        new.add_argument("file", type=Path, metavar="FILE.toml")
        new.add_argument("--launch", action="store_true", help="open it at once")
        new.add_argument("--owner", metavar="USER", help="default: the first account")
        actions.add_parser("list", help="list the studies")
        rebuild = actions.add_parser("rebuild", help="recompute the results from the answer log")
        rebuild.add_argument("slug")
        export = actions.add_parser("export", help="write a study's bundle")
        export.add_argument("slug")
        export.add_argument("out", type=Path, metavar="OUT.zip")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        call_command("upgrade")
        getattr(self, f"do_{action}")(**options)

    def do_import(self, file: Path, launch: bool, owner: str | None, **_: Any) -> None:
        user = User.objects.filter(username=owner).first()
        if owner and user is None:
            raise BadInput(f"There is no account named {owner}.")
        document = studyfile.parse(read_bytes(file), str(file))

        def then(study: Study) -> None:
            if launch:
                lifecycle.move(study, Study.State.OPEN, by="")

        try:
            study = studyfile.create(document, user, then=then)
        except BadInput as error:
            raise BadInput(f"Nothing was imported from {file}. {error}") from error
        recompute(study)
        self.stdout.write(describe(study))

    def do_list(self, **_: Any) -> None:
        for study in Study.objects.order_by("pk"):
            self.stdout.write(describe(study))

    def do_rebuild(self, slug: str, **_: Any) -> None:
        study = find(slug)
        with rebuild_after(study):
            pass
        recompute(study)
        self.stdout.write(f"Rebuilt {slug} from its {study.answers.count():,} answers.")

    def do_export(self, slug: str, out: Path, **_: Any) -> None:
        study = find(slug)
        with written_whole(out) as file, progress_bar("Exporting") as progress:
            exporting.write(study, bundling.BUNDLE, file, progress)
        self.stdout.write(f"Wrote {out}")


def find(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    raise BadInput(f"There is no study named {slug}. `study list` shows their names.")


def describe(study: Study) -> str:
    cells = [study.slug, study.kind, study.state, f"{study.answers.count()} answers"]
    is_open_to_all = study.state == Study.State.OPEN and study.platform != Study.Platform.TEAM
    # A review has no link.
    if is_open_to_all and (link := study.links.filter(purpose=Link.Purpose.OPEN).first()):
        cells.append(settings.PUBLIC_URL + link.get_absolute_url())
    return "  ".join(cells)
