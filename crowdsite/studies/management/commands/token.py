"""Make, list and revoke a researcher's API tokens."""

from argparse import ArgumentParser
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.db import DatabaseError

from crowdsite.studies.accounts import tokens
from crowdsite.studies.management.base import SiteCommand


class Command(SiteCommand):
    help = "Make an API token for a researcher, and print it on the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="", help="what it is for")
        parser.add_argument("--read-only", action="store_true")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--list", action="store_true", help="list their tokens instead")
        instead.add_argument("--revoke", metavar="NAME", help="revoke this one instead")

    def handle(self, *args: Any, username: str, name: str, **options: Any) -> None:
        try:
            user = User.objects.prefetch_related("api_tokens").filter(username=username).first()
        except DatabaseError as error:
            raise CommandError(
                f"Run `serve` or `upgrade` first. The database says: {error}"
            ) from error
        if user is None:
            raise CommandError(
                f"There is no account named {username!r}. `serve` prints the link that makes the "
                "first one, and `createsuperuser` makes one from a shell."
            )
        if options["list"]:
            for each in user.api_tokens.all():
                rights = "read-only" if each.read_only else "read and write"
                self.stdout.write(f"{each.name}\t{rights}\tlast used: {each.last_used or 'never'}")
        elif (revoked := options["revoke"]) is not None:
            if not user.api_tokens.filter(name=revoked).delete()[0]:
                raise CommandError(f"{username} has no token named {revoked!r}.")
            self.stdout.write(f"Revoked {revoked}.")
        else:
            taken = set(user.api_tokens.values_list("name", flat=True))
            name = name or next(free for n in count(1) if (free := f"Token {n}") not in taken)
            secret = tokens.make(user, name, read_only=options["read_only"])
            self.stderr.write(f"Made “{name}”. It is shown only this once.", style_func=str)
            self.stdout.write(secret)
