"""What participants have earned. Every page and file takes it from here.

Every answer is paid unless it was undone: practice, attention checks, a confirmation's answers and
those that do not count too. `Participant.paid` keeps the number, since it has to outlast a
withdrawal of the answers.
"""

from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from django.db.models import Count

from crowdsite.studies.models import Study

CENT = Decimal("0.01")


class Payee(NamedTuple):
    participant: int | None
    """None for someone who withdrew."""
    route: str
    platform_id: str
    name: str | None
    exit: str
    paid_answers: int


class Totals(NamedTuple):
    answers: int
    cost: Decimal


def amount(study: Study, answers: int) -> Decimal:
    """One person's pay. Platforms take whole cents."""
    return (answers * (study.cost_per_answer or Decimal())).quantize(CENT, ROUND_UP)


def payees(study: Study) -> Iterator[Payee]:
    people = study.participants.filter(number__gt=0).order_by("number")
    known_by = ("route", "platform_id")
    for row in people.values_list("number", *known_by, "link__name", "exit", "paid").iterator():
        yield Payee(*row)
    withdrawn = study.receipts.exclude(platform_id="", name="").order_by("platform_id", "name")
    for kept in withdrawn.values_list(*known_by, "name", "exit", "paid"):
        yield Payee(None, *kept)


def totals(study: Study) -> Totals:
    """Over everyone, the erased included."""
    people: Counter[int] = Counter()
    for rows in (study.participants.all(), study.receipts.all()):
        people.update(dict(rows.values_list("paid").annotate(Count("pk"))))
    return Totals(
        sum(answers * count for answers, count in people.items()),
        sum((amount(study, answers) * count for answers, count in people.items()), Decimal()),
    )
