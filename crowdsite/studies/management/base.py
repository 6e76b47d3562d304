"""How the commands report input that cannot be used."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from crowdsite.files.errors import BadInput


class SiteCommand(BaseCommand):
    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except BadInput as error:
            raise CommandError(error) from error
