"""How a filtering study asks. See `kinds.asking.Questions`."""

from functools import lru_cache

from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Concat

from crowdsite.engine.asking import Chooser
from crowdsite.engine.seeds import uniform
from crowdsite.studies.answers.asking import had
from crowdsite.studies.kinds.prompts import Data, Prompt
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.statements import Slot, prepared
from crowdsite.studies.models import Lease, Participant, Study
from filtering.analysis import keys
from filtering.asking.forms import VoteForm, criterion_version
from filtering.asking.phrases import POINTS
from filtering.engine import strategies
from filtering.engine.votes import Pair
from filtering.models import Criterion, Known, criteria_of, known_in

KEY = Concat(
    *("item__number", Value(":"), "criterion__number", Value(":"), "criterion__version"),
    output_field=CharField(),
)
"""A known answer's question, as `keys.encode` writes it."""


@lru_cache(maxsize=2**15)
def decode(key: str) -> Pair:
    item, criterion, _ = keys.decode(key)
    return Pair(item - 1, criterion - 1)


def chooser(study: Study) -> Chooser[Pair]:
    return strategies.chooser(study.filtering.strategy)


def fixed_question(participant: Participant, words: Words) -> Prompt | None:
    """Practice comes first. Later, now and then, a question whose answer is known."""
    study, seed = participant.study, (participant.study.seed, participant.number, participant.turns)
    is_new = not participant.answered and not participant.sitting_began
    is_due = 100 * uniform(*seed, "known") < study.filtering.known_percent
    if not ((is_new or is_due) and _any_known(study.pk)):
        return None
    known = known_in(study).annotate(key=KEY).exclude(key__in=had(participant))
    left = known.values_list("key", flat=True)
    if is_new and (key := left.filter(practice=True).first()):
        return prompt(study, key, words)._replace(purpose=Lease.Purpose.PRACTICE)
    if is_due and (hidden := list(left.filter(practice=False))):
        return prompt(study, hidden[int(uniform(*seed, "which") * len(hidden))], words)
    return None


@prepared
def _any_known(study: Slot) -> QuerySet[Known, tuple[int]]:
    return Known.objects.filter(criterion__study=study).values_list("pk")[:1]


def practice_length(study: Study) -> int:
    return known_in(study).filter(practice=True).count()


def again(lease: Lease, words: Words) -> Prompt | None:
    item, number, version = keys.decode(lease.question)
    criterion = criteria_of(lease.study).filter(number=number, version=version).first()
    return about(item, criterion) if criterion else None


def prompt(study: Study, key: str, words: Words) -> Prompt:
    item, number, version = keys.decode(key)
    return about(item, criterion_version(study.pk, number, version)[0])


def about(item: int, criterion: Criterion) -> Prompt:
    lines = [[line] for line in (criterion.text, criterion.guidance) if line]
    return Prompt(keys.encode(item, criterion.number, criterion.version), {"lines": lines})


def form(lease: Lease, words: Words, data: Data) -> VoteForm:
    return VoteForm(lease, words, data)


def options(study: Study, words: Words) -> list[str]:
    return [words[key] for key in POINTS]


def samples(study: Study, words: Words) -> list[Prompt]:
    criterion = criteria_of(study).first() or Criterion(number=1, text=words["example_criterion"])
    sample = about(1, criterion)
    return [sample if study.filtering.items else sample._replace(key="")]


def example(words: Words) -> list[str]:
    return ["", words["example_item"], f". {words['example_criterion']} – ", words["yes_2"]]
