"""A synthetic crowd that votes on items whose truth is planted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import exp
from statistics import NormalDist

import numpy as np

from crowdsite.engine.seeds import generator, uniform
from filtering.engine.votes import Pair, Vote

CLEAREST = 4.5
"""The log odds of a right vote on an average pair at difficulty 0. They fall to 0 at 1."""
PAIR_SPREAD = 0.5
SKILL_SPREAD = 0.3
"""Standard deviations of the logarithms of a pair's clarity and of a person's skill."""
SURENESS_STEPS = (0.15, 0.8, 1.8)
"""How strong an impression makes a person somewhat, fairly and totally sure."""
VOCABULARY, OTHER_WORDS = 2000, 30
TOPIC_WORDS, NAMED_WORDS, TOPIC_USES = 12, 3, 2


def plant(items: int, pass_rates: Sequence[float], seed: int = 0) -> list[list[bool]]:
    """A truth table, item by criterion, in which each criterion is met at about its rate."""
    draws = generator(seed, "truth").random((items, len(pass_rates)))
    return [list(row) for row in (draws < pass_rates).tolist()]


def planted_texts(
    truth: Sequence[Sequence[bool]], separation: float, seed: int = 0
) -> tuple[list[str], list[str]]:
    """Made-up items and criteria. Each criterion has a topic, and names a few of its words.

    How many of those words an item uses is normally distributed. For an item that meets the
    criterion, the mean is higher by `separation` standard deviations.
    """
    rng, met = generator(seed, "texts"), np.array(truth)
    uses = np.rint(TOPIC_USES * (1 + separation * met + rng.normal(size=met.shape))).clip(0)
    texts = []
    for row in uses.astype(int).tolist():
        # The logarithm of a word's rank is uniform, as by Zipf's law.
        words = [f"w{rank:.0f}" for rank in VOCABULARY ** rng.random(OTHER_WORDS)]
        words += [
            f"{c}t{n}" for c, size in enumerate(row) for n in rng.integers(TOPIC_WORDS, size=size)
        ]
        texts.append(" ".join(rng.permutation(words)))
    return texts, [" ".join(f"{c}t{n}" for n in range(NAMED_WORDS)) for c in range(met.shape[1])]


@dataclass(frozen=True)
class PlantedCrowd:
    """A vote depends only on the seed, the person and the pair, never on who asked first.

    A person's impression of a pair is its clarity times their skill, signed by the truth, less the
    lean, plus logistic noise. Its sign is the vote, and its size the sureness.
    """

    truth: Sequence[Sequence[bool]]
    seed: int = 0
    people: int | None = None
    """How many there are. None stands for an endless supply, each of whom comes once."""
    difficulty: float = 0.5
    """At 0 nearly every vote is right, at 0.5 about 88%, and at 1 half of them."""
    lean_to_no: float = 0.0
    """In log odds. At 1, a toss-up gets a no from three people in four."""
    spammers: float = 0.0
    """The share who ignore the item: half of them vote at random, half always the same."""
    misread: float = 0.0
    """The share of pairs on which most people are wrong, so that more votes do not help."""

    def visitors(self) -> Iterator[int]:
        if self.people is None:
            yield from count()
        else:
            rng = generator(self.seed, "visitors")
            while self.people:
                yield from rng.permutation(self.people).tolist()

    def answer(self, person: int, question: Pair) -> Vote:
        if self.is_spammer(person):
            habit = uniform(self.seed, "habit", person)
            luck = uniform(self.seed, "vote", person, *question) if habit < 0.5 else 2 * habit - 1
            return Vote(person, question, 3 if luck < 0.5 else -3)
        clarity = CLEAREST * (1 - self.difficulty) * self._factor(PAIR_SPREAD, "pair", *question)
        signal = clarity * self._factor(SKILL_SPREAD, "skill", person)
        misread = uniform(self.seed, "misread", *question) < self.misread
        seems_to_pass = self.truth[question.item][question.criterion] != misread
        centre = (signal if seems_to_pass else -signal) - self.lean_to_no
        luck = uniform(self.seed, "vote", person, *question)
        steps = (*(-step for step in SURENESS_STEPS), *SURENESS_STEPS)
        return Vote(person, question, sum(luck < 1 / (1 + exp(s - centre)) for s in steps) - 3)

    def is_spammer(self, person: int) -> bool:
        return uniform(self.seed, "spammer", person) < self.spammers

    def passing(self) -> set[int]:
        """The items that truly meet every criterion."""
        return {item for item, row in enumerate(self.truth) if all(row)}

    def _factor(self, spread: float, *key: int | str) -> float:
        # Away from 0, where the quantile is infinite.
        return exp(NormalDist(0, spread).inv_cdf(0.001 + 0.998 * uniform(self.seed, *key)))
