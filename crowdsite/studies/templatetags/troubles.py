"""The banner that tells researchers what is wrong with the site as a whole."""

from contextlib import suppress
from typing import Any

from django import template
from django.db import DatabaseError, InterfaceError

from crowdsite.server import disk
from crowdsite.studies.workers import scrubbing

register = template.Library()


@register.inclusion_tag("parts/troubles.html")
def troubles(signed_in: bool) -> dict[str, Any]:
    found = {"signed_in": signed_in, "disk": disk.state()}
    with suppress(DatabaseError, InterfaceError):  # The error pages have the banner too.
        found["scrubbing"] = signed_in and scrubbing.is_unfinished()
    return found
