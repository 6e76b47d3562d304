"""Print the site's addresses."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError
from django.urls import reverse

from crowdsite.studies.accounts import access
from crowdsite.studies.models import Link, Study


class Command(BaseCommand):
    help = "Print the link of each open study, and the one that creates the first account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        site = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        parser.add_argument("--site", default=site, help=f"default: {site}")

    def handle(self, *args: Any, site: str, **options: Any) -> None:
        lines = [f"Researchers: {site}/"]
        links = Link.objects.filter(purpose=Link.Purpose.OPEN, study__state=Study.State.OPEN)
        links = links.exclude(study__platform=Study.Platform.TEAM)  # They have personal ones.
        try:
            if token := access.first_token():
                lines.append(f"Create the first account: {site}{reverse('first', args=[token])}")
            for link in links.select_related("study").order_by("study"):
                lines.append(f"  {link.study.slug}  {site}{link.get_absolute_url()}")
        except DatabaseError as error:
            raise CommandError(f"Run `upgrade` first. The database says: {error}") from error
        self.stdout.write("\n".join(lines))
