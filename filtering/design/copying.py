"""Copying a study's items into its clone, within the database."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from django.db import connection

from crowdsite.files.durable import make_folder, replacing
from crowdsite.files.errors import BadInput
from crowdsite.studies.log import many
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Ledger, Study
from crowdsite.studies.workers import jobs
from filtering.design import images, items, known, origins
from filtering.models import (
    DoubtfulPair,
    Item,
    Known,
    Search,
    criteria_of,
    known_in,
    numbered,
    searches_of,
)

AFRESH = {"duplicate_of_id": None, "override": "", "override_reason": "", "must_read": False}
"""Decisions stay with their study. Duplicates are joined once all rows have their ids."""


class Original:
    """Make it in a snapshot. The rows are read later, so a change meanwhile spoils the copy."""

    def __init__(self, study: Study) -> None:
        self.study, self.setup = study, study.filtering
        self.version = Ledger.objects.get(study=study).design_version
        self.searches = list(searches_of(study).values_list("pk", flat=True))
        merged = numbered(study).exclude(duplicate_of=None)
        self.merged = dict(merged.values_list("number", "duplicate_of__number"))
        pair = ("first__number", "second__number", "are_different")
        self.pairs = list(study.doubtful_pairs.order_by("pk").values_list(*pair))
        answer = ("item__number", "criterion__number", *known.FIELDS)
        self.known = list(known_in(study).values_list(*answer))

    def copy(self, clone: Study, searches: Sequence[Search], steps: Steps) -> None:
        """The clone has its criteria and its searches already."""
        new_ids = [(old, new.pk) for old, new in zip(self.searches, searches, strict=True)]
        numbers = range(1, self.setup.items + 1)
        steps.run(numbers, partial(self._copy_rows, clone, new_ids), share=0.9)
        self._copy_images(clone, steps)
        same = Ledger.objects.filter(study=self.study, design_version=self.version)
        if jobs.changing(self.study) or not same.exists():
            raise BadInput("The study was changed while it was being copied. Please try again.")
        origins.merge(clone, self.merged, steps)
        pks = dict(clone.all_items.values_list("number", "pk"))
        pairs = [(clone.pk, pks[one], pks[other], apart) for one, other, apart in self.pairs]
        names = ("study", "first", "second", "are_different")
        steps.run(pairs, partial(many.insert, DoubtfulPair, names))
        criteria = dict(criteria_of(clone).values_list("number", "pk"))
        answers = [(pks[item], criteria[number], *rest) for item, number, *rest in self.known]
        steps.run(answers, partial(many.insert, Known, ("item", "criterion", *known.FIELDS)))
        items.publish(clone, len(numbers), self.setup.columns)

    def _copy_rows(
        self, clone: Study, new_ids: Sequence[tuple[int, int]], numbers: Sequence[int]
    ) -> None:
        given = {"study_id": clone.pk, **AFRESH}
        own = ("id", "search_id", *given)
        same = [f'"{field.column}"' for field in Item._meta.fields if field.column not in own]
        search = f"CASE search_id {'WHEN %s THEN %s ' * len(new_ids)}END" if new_ids else "NULL"
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO filtering_item ({', '.join(['search_id', *given, *same])}) "
                f"SELECT {', '.join([search, *['%s'] * len(given), *same])} FROM filtering_item "
                "WHERE study_id = %s AND number BETWEEN %s AND %s ORDER BY number",
                [*chain(*new_ids), *given.values(), self.study.pk, numbers[0], numbers[-1]],
            )

    def _copy_images(self, clone: Study, steps: Steps) -> None:
        for path in (self.study.uploads / "images").glob("*.jpg"):
            steps.report()
            make_folder((target := images.path(clone, path.stem)).parent)
            with suppress(FileNotFoundError), replacing(target) as file:  # Then it has changed.
                file.write(path.read_bytes())
