"""What the benchmark's studies ask, and what its simulated people say."""

import random
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from crowdsite.engine.seeds import generator, uniform
from filtering.engine.votes import Pair, Vote


class Size(NamedTuple):
    materials: int
    """Terms or items."""
    answers: int


USUAL = {"mining": Size(200, 10_000), "filtering": Size(10_000, 50_000)}
SITTING = 20
NEW_TERMS = 0.2
"""The share of open answers, through the pages, that bring a term of their own."""
CRITERIA = 4
PASS_RATE = 0.75
RIGHT_VOTES = 0.85
"""With these, about half of the items are still open at five votes an item."""
TEAM = ("first", "second", "third")
REVIEW = Size(10_000, 1_000)
ITEM_TEXT = "Some words about the item, as an abstract has. " * 20
USER, PASSWORD = "researcher", "only for this benchmark"


def design(kind: str, times: float) -> dict[str, Any]:
    """A study file, with the default strategy."""
    count = int(USUAL[kind].materials * times)
    document: dict[str, Any] = {"kind": kind, "title": kind, "seed": 1, "questions": SITTING}
    if kind == "mining":
        return {**document, "terms": [term(number) for number in range(count)]}
    return {
        **document,
        "items": [{"title": f"Item {number}", "text": ITEM_TEXT} for number in range(count)],
        "criteria": [f"Criterion {number}?" for number in range(CRITERIA)],
    }


def review(times: float) -> dict[str, Any]:
    """A study file, whose abstracts have 150 made-up words, a few common and most rare."""
    draws = generator(1, "abstracts").zipf(1.3, (int(REVIEW.materials * times), 150)) % 30_000
    texts = (" ".join(f"w{word}" for word in words.tolist()) for words in draws)
    return {
        "kind": "review",
        "title": "review",
        "criteria": [f"Criterion {number}?" for number in range(CRITERIA)],
        "items": [{"title": f"Item {number}", "text": text} for number, text in enumerate(texts)],
        "review": {"use_text": True, "words_for": ["w12*"], "words_against": ["w3"]},
    }


def term(number: int) -> str:
    return f"do thing {number}"


def habit(terms: int, rng: random.Random) -> list[int]:
    """Among the first half of the terms, each even one leads to the next."""
    first = 2 * rng.randrange(terms // 4)
    return [first, first + 1]


def report(terms: Sequence[int], rng: random.Random) -> tuple[int, int]:
    """The options chosen for how often the condition holds, and how often the outcome follows."""
    often = int(1 + 4 * uniform(0, "often", terms[0]) + rng.uniform(-1, 2))
    is_habit = terms[0] % 2 == 0 and terms[-1] == terms[0] + 1
    return often, rng.randint(3, 4) if is_habit else rng.choice([0, 0, 0, 1])


def is_true(pair: Pair) -> bool:
    return uniform(0, "truth", *pair) < PASS_RATE


def vote(person: int, pair: Pair, rng: random.Random) -> Vote:
    says_yes = is_true(pair) == (rng.random() < RIGHT_VOTES)
    return Vote(person, pair, rng.randint(1, 3) * (1 if says_yes else -1))


def answer(page: str, rng: random.Random) -> dict[str, str]:
    """The same people, through the site's pages."""
    if 'name="vote"' in page:
        item, criterion = (re.findall(rf">{name} (\d+)", page)[0] for name in ("Item", "Criterion"))
        return {"vote": str(vote(0, Pair(int(item), int(criterion)), rng).value)}
    if 'name="condition_1"' in page:
        terms = habit(USUAL["mining"].materials, rng)
        if rng.random() < NEW_TERMS:
            terms[1] = rng.randrange(10**6, 10**7)
        fields = {"condition_1": term(terms[0]), "outcome_1": term(terms[1])}
    else:
        terms, fields = [int(each) for each in re.findall(r"do thing (\d+)", page)], {}
    often, follows = report(terms, rng)
    return {
        **fields,
        "frequency": str(max(often, 1) if fields else often),
        "confidence": str(follows),
    }
