"""What a real site has stored. `Site.call` runs this beside it."""

from collections import defaultdict
from itertools import accumulate
from unittest import TestCase

from crowdsite.studies.models import Study
from tests.site import SiteChecks


class Checks(SiteChecks, TestCase):
    pass


def audit():
    return {study.slug: stored(study) for study in Study.objects.all()}


def stored(study):
    Checks().assert_equals_rebuild(study)
    said = "vote__value" if study.kind == "filtering" else "report__frequency_option"
    return {
        "answers": list(study.answers.order_by("seq").values_list("seq", "lease__token", said)),
        "head": study.ledger.last_seq,
        "spent": study.ledger.spent,
        "error": study.ledger.error,
        "ended_leases": study.leases.exclude(outcome="").count(),
        "most_held": most_held(study),
    }


def most_held(study):
    """The most live leases that a closed rule has had at once, or leases that a pair has had."""
    changes = defaultdict(list)
    leases = study.leases.exclude(question="")
    for question, issued, expires, at in leases.values_list(
        "question", "issued", "expires", "answer__at"
    ):
        changes[question].append((issued, 1))
        if at is None or study.kind == "mining":
            changes[question].append((min(at or expires, expires), -1))
    held = (accumulate(step for _, step in sorted(each)) for each in changes.values())
    return max(map(max, held), default=0)
