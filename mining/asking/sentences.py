"""Rules as sentences, in a study's own wording."""

from collections.abc import Iterable, Mapping
from functools import reduce

from crowdsite.files.lists import folded
from crowdsite.studies.language.wording import Words
from mining.analysis import keys, scales
from mining.models import Setup

PUNCTUATION = " ,.:;"
"""It joins a rule's parts in a sentence, and would stand alone beside a blank."""


def joined(words: Words, texts: Iterable[str]) -> str:
    return reduce(lambda first, second: words.fill("both", first=first, second=second), texts)


def leads(words: Words) -> list[str]:
    """What a rule's sentence puts before a term: "When I" and "I", and their last words."""
    pieces = words.parts("rule", condition="", outcome="")
    before = [each.strip(PUNCTUATION) for each in pieces[:-1:2]]
    return [*filter(None, before), *(each.split()[-1] for each in before if each)]


def bare(words: Words, text: str) -> str:
    """The term in "When I feel tired," or "I drink tea.", without the sentence's own part."""
    typed = text.split()
    for lead in leads(words):
        length = len(lead.split())
        if len(typed) > length and folded(" ".join(typed[:length])) == folded(lead):
            return " ".join(typed[length:]).rstrip(",.") or text
    return text


def lines(words: Words, condition: Iterable[str], outcome: Iterable[str]) -> list[list[str]]:
    """A closed question's sentences. The paper's strategies also ask about a term alone."""
    if not (condition := list(condition)):
        return [words.parts("ask_condition", condition=joined(words, outcome))]
    sides = {"condition": joined(words, condition), "outcome": joined(words, outcome)}
    return [words.parts("ask_condition", **sides), words.parts("ask_outcome", **sides)]


def rule_parts(words: Words, texts: Mapping[int, str], sides: keys.Sides) -> list[str]:
    condition, outcome = ([texts.get(id_, "…") for id_ in side] for side in sides)
    if not condition:
        return lines(words, condition, outcome)[0]
    return words.parts("rule", condition=joined(words, condition), outcome=joined(words, outcome))


def recall(words: Words, setup: Setup) -> list[str]:
    key = "recall_days" if setup.unit == scales.DAYS else "recall_unit"
    return [words.fill(key, period=words[setup.period], unit=setup.unit)]


def frequency_options(words: Words, setup: Setup) -> list[scales.Option]:
    return scales.frequencies(setup.frequencies, setup.unit, setup.period, words)


def confidence_options(words: Words, setup: Setup) -> list[scales.Option]:
    """People do not space these words evenly, so each shows its number."""
    return [
        scales.Option(f"{label} ({value:.0%})" if value else label, value)
        for label, value in scales.confidences(setup.confidences, words)
    ]
