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
from django.db.models.functions import Coalesce

from crowdsite.studies.models import Participant, Study

CENT = Decimal("0.01")


class Payee(NamedTuple):
    participant: int | None
    """None for someone who withdrew."""
    route: str
    platform_id: str
    name: str | None
    exit: str
    paid_answers: int
    wave: int


class Totals(NamedTuple):
    answers: int
    cost: Decimal


def amount(study: Study, answers: int) -> Decimal:
    """One person's pay. Platforms take whole cents."""
    return (answers * (study.cost_per_answer or Decimal())).quantize(CENT, ROUND_UP)


def owed(participant: Participant) -> Decimal:
    """For all their waves, each of which is paid by itself."""
    sittings = participant.in_every_wave().values_list("paid", flat=True)
    return sum((amount(participant.study, answers) for answers in sittings), Decimal())


def payees(study: Study) -> Iterator[Payee]:
    """Each person once for each wave that they came to."""
    sittings = Participant.in_any_wave.filter(study=study, number__gt=0).order_by("wave", "number")
    name = Coalesce("link__name", "first__link__name")
    for row in sittings.values_list(
        "number", "route", "platform_id", name, "exit", "paid", "wave"
    ).iterator():
        yield Payee(*row)
    for receipt in study.receipts.exclude(platform_id="", name="").order_by("platform_id", "name"):
        for wave in receipt.wave_numbers:
            kept = receipt.in_wave(wave)
            yield Payee(None, kept.route, kept.platform_id, kept.name, kept.exit, kept.paid, wave)


def totals(study: Study) -> Totals:
    """Over everyone and every wave, the erased included."""
    people: Counter[int] = Counter()
    for rows in (Participant.in_any_wave.filter(study=study), study.receipts.all()):
        people.update(dict(rows.values_list("paid").annotate(Count("pk"))))
    for later in study.receipts.exclude(waves={}).values_list("waves", flat=True):
        people.update(kept["paid"] for kept in later.values())
    return Totals(
        sum(answers * count for answers, count in people.items()),
        sum((amount(study, answers) * count for answers, count in people.items()), Decimal()),
    )
