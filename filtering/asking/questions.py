"""How a filtering study asks. See `kinds.asking.Questions`."""

from functools import lru_cache

from crowdsite.engine.asking import Chooser
from crowdsite.engine.seeds import uniform
from crowdsite.studies.answers.asking import had
from crowdsite.studies.kinds.asking import Prompt
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Lease, Participant, Study
from filtering.analysis import keys
from filtering.asking.forms import VoteForm
from filtering.asking.phrases import POINTS
from filtering.engine import strategies
from filtering.engine.votes import Pair
from filtering.models import Criterion, criteria_of, known_in

form = VoteForm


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
    if not (is_new or is_due) or not (known := _known_questions(study)):
        return None
    theirs = set(had(participant).values_list("merged_question", flat=True))
    practice = [key for key, is_practice in known if is_practice and key not in theirs]
    hidden = [key for key, is_practice in known if not is_practice and key not in theirs]
    if is_new and practice:
        return prompt(study, practice[0], words)._replace(purpose=Lease.Purpose.PRACTICE)
    if is_due and hidden:
        return prompt(study, hidden[int(uniform(*seed, "which") * len(hidden))], words)
    return None


def _known_questions(study: Study) -> list[tuple[str, bool]]:
    """Each with whether it is for practice."""
    known = sql.run(
        """SELECT i.number, c.number, c.version, k.practice FROM filtering_criterion c
        JOIN filtering_known k ON k.criterion_id = c.id JOIN filtering_item i ON i.id = k.item_id
        WHERE c.study_id = %s AND NOT c.retired
        AND i.duplicate_of_id IS NULL AND i.removed = '' AND NOT i.discarded ORDER BY k.id""",
        study.pk,
    )
    return [(keys.encode(*numbers), practice) for *numbers, practice in known]


def practice_length(study: Study) -> int:
    return known_in(study).filter(practice=True).count()


def again(lease: Lease, words: Words) -> Prompt | None:
    item, number, version = keys.decode(lease.question)
    criterion = criteria_of(lease.study).filter(number=number, version=version).first()
    return prompt_on(item, criterion) if criterion else None


def prompt(study: Study, key: str, words: Words) -> Prompt:
    (texts,) = sql.run(
        "SELECT text, guidance FROM filtering_criterion "
        "WHERE study_id = %s AND number = %s AND version = %s",
        *(study.pk, *keys.decode(key)[1:]),
    )
    return _worded(key, *texts)


def prompt_on(item: int, criterion: Criterion) -> Prompt:
    key = keys.encode(item, criterion.number, criterion.version)
    return _worded(key, criterion.text, criterion.guidance)


def _worded(key: str, *texts: str) -> Prompt:
    return Prompt(key, {"lines": [[text] for text in texts if text]})


def options(study: Study, words: Words) -> list[str]:
    return [words[key] for key in POINTS]


def samples(study: Study, words: Words) -> list[Prompt]:
    criterion = criteria_of(study).first() or Criterion(number=1, text=words["example_criterion"])
    sample = prompt_on(1, criterion)
    return [sample if study.filtering.items else sample._replace(key="")]


def example(words: Words) -> list[str]:
    return ["", words["example_item"], f". {words['example_criterion']} – ", words["yes_2"]]
