"""Finding leases and offers by their question, whose key only its kind can read."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from django.db.models import QuerySet

from crowdsite.studies.models import Lease

BATCH = 900
"""Some builds of SQLite take under 1,000 parameters in a statement."""


def with_key(rows: QuerySet[Any], is_wanted: Callable[[str], bool]) -> Iterator[QuerySet[Any]]:
    """The rows whose key is wanted, in batches. An attention check's key is not the kind's."""
    own = rows.exclude(purpose=Lease.Purpose.ATTENTION) if rows.model is Lease else rows
    is_wanted = cache(is_wanted)
    found = [pk for pk, key in own.values_list("pk", "question").iterator() if is_wanted(key)]
    for start in range(0, len(found), BATCH):
        yield rows.model.objects.filter(pk__in=found[start : start + BATCH])
