"""How a mining study asks. See `kinds.asking.Questions`."""

from collections.abc import Mapping
from functools import lru_cache

from crowdsite.engine.asking import Chooser
from crowdsite.engine.seeds import uniform
from crowdsite.studies.answers.asking import had
from crowdsite.studies.kinds.asking import Data, Prompt, QuestionForm
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Lease, Participant, Study
from mining.analysis import keys
from mining.analysis.vocabulary import Vocabulary
from mining.asking import sentences
from mining.asking.forms import ClosedForm, OpenForm
from mining.engine import strategies
from mining.engine.design import Design
from mining.engine.rules import Rule
from mining.inputs import vocabulary_of
from mining.models import ListedRule, Term

BLANK = "…"


@lru_cache(maxsize=4096)
def decode(key: str) -> Rule:
    """A chooser only tells rules apart, so ids can stand in for the terms."""
    condition, outcome = keys.decode(key)
    return Rule.of(map(str, condition), map(str, outcome))


def chooser(study: Study) -> Chooser[Rule]:
    setup = study.mining
    return strategies.chooser(
        Design(
            setup.strategy,
            setup.support,
            setup.confidence,
            open_share=setup.open_share,
            open_decay=setup.open_decay,
        )
    )


def fixed_question(participant: Participant, words: Words) -> Prompt | None:
    """In a confirmation or a later wave everyone gets every rule, in an order of their own."""
    study, wave = participant.study, participant.wave
    if wave > 1:
        listed, purpose = ListedRule.Purpose.WAVE, Lease.Purpose.WAVE
    elif participant.cohort == Participant.Cohort.CONFIRM:
        listed, purpose = ListedRule.Purpose.FROZEN, Lease.Purpose.CONFIRM
    else:
        return None
    rules = study.listed_rules.filter(purpose=listed, wave=wave)
    left = rules.exclude(key__in=had(participant)).values_list("key", flat=True)
    vocabulary = vocabulary_of(study)
    askable = [key for key in left if vocabulary.approved.issuperset(keys.ids(key))]
    if not askable:
        return None
    key = min(askable, key=lambda key: uniform(study.seed, participant.number, key))
    return _frozen(study, key, vocabulary, words)._replace(purpose=purpose)


def _frozen(study: Study, key: str, vocabulary: Vocabulary, words: Words) -> Prompt:
    """It follows a rewording. A merge into another term would make it another question."""
    texts = {id_: vocabulary.texts[vocabulary.reworded(id_)] for id_ in keys.ids(key)}
    return closed(study, key, texts, words)


def again(lease: Lease, words: Words) -> Prompt | None:
    study, key, ids = lease.study, lease.question, set(keys.ids(lease.question))
    if lease.purpose in (Lease.Purpose.CONFIRM, Lease.Purpose.WAVE):
        vocabulary = vocabulary_of(study)
        return _frozen(study, key, vocabulary, words) if ids <= vocabulary.approved else None
    shown = study.terms.filter(pk__in=ids, status=Term.Status.APPROVED)
    return prompt(study, key, words) if shown.count() == len(ids) else None


def practice_length(study: Study) -> int:
    return 0


def prompt(study: Study, key: str, words: Words) -> Prompt:
    if ids := keys.ids(key):
        places = ", ".join(["%s"] * len(ids))
        texts = sql.run(f"SELECT id, text FROM mining_term WHERE id IN ({places})", *ids)
        return closed(study, key, dict(texts), words)
    lines = [
        sentences.recall(words, study.mining),
        [words["ask_open"]],
        words.parts("rule", condition=BLANK, outcome=BLANK),
        [words["open_frequency"]],
        [words["open_confidence"]],
    ]
    return Prompt("", {"lines": lines})


def closed(study: Study, key: str, texts: Mapping[int, str], words: Words) -> Prompt:
    condition, outcome = keys.worded(keys.decode(key), texts)
    lines = [sentences.recall(words, study.mining), *sentences.lines(words, condition, outcome)]
    return Prompt(key, {"lines": lines})


def form(lease: Lease, words: Words, data: Data) -> QuestionForm:
    return (ClosedForm if lease.question else OpenForm)(lease, words, data)


def options(study: Study, words: Words) -> list[str]:
    return [option.label for option in sentences.frequency_options(words, study.mining)]


def samples(study: Study, words: Words) -> list[Prompt]:
    terms = study.terms.filter(status=Term.Status.APPROVED, starting=True).order_by("pk")
    condition = terms.exclude(role=Term.Role.OUTCOME).first()
    others = terms.exclude(role=Term.Role.CONDITION).exclude(pk=condition.pk if condition else 0)
    outcome = others.order_by("-role", "pk").first()
    texts = {1: words["example_condition"], 2: words["example_outcome"]}
    if condition and outcome:
        texts = {1: condition.text, 2: outcome.text}
    return [closed(study, keys.encode([1], [2]), texts, words), prompt(study, "", words)]


def example(words: Words) -> list[str]:
    condition, outcome = words["example_condition"], words["example_outcome"]
    *parts, last = words.parts("ask_outcome", condition=condition, outcome=outcome)
    return [*parts, f"{last} – ", words["sometimes"]]
