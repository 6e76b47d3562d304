"""Hypotheses and groups, by the plain means of each rule's own closed answers. Free of Django."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from crowdsite.analysis import Row, rounded
from mining.analysis import keys, table
from mining.analysis.values import Hypothesis
from mining.analysis.vocabulary import Vocabulary
from mining.engine.design import EVERYONE
from mining.engine.findings import MIN_DIRECT
from mining.engine.groups.differences import MEASURES, Comparison, Difference, Figures
from mining.engine.rules import Rule, RuleAnswer

NOT_ASKED, NOT_APPROVED = "not asked", "term not approved"


class Tested(NamedTuple):
    hypothesis: Hypothesis
    rule: Rule | None
    """What it counts as after merges. None if a term is rejected, or no outcome is left."""
    figures: Figures
    holders: int
    state: str


def tested(
    hypotheses: Sequence[Hypothesis],
    vocabulary: Vocabulary,
    answers: Iterable[RuleAnswer],
    columns: table.Columns,
) -> Iterator[Tested]:
    """Every hypothesis, whatever came of it. `answers` are those that count."""
    said: defaultdict[Rule | None, list[RuleAnswer]] = defaultdict(list)
    for answer in answers:
        if not answer.volunteered:
            said[answer.rule].append(answer)
    for hypothesis in hypotheses:
        own = said[rule := vocabulary.rule(keys.decode(hypothesis.key))]
        supports = np.array([each.support for each in own], float)
        confidences = np.array([each.confidence if each.frequency else None for each in own], float)
        row = table.row_of(columns, vocabulary.sides(rule)) if rule and own else None
        lacking = NOT_ASKED if rule else NOT_APPROVED
        state = lacking if row is None else table.STATES[columns["state"][row]].value
        holders = int(np.count_nonzero(supports))
        yield Tested(hypothesis, rule, Figures.of(supports, confidences), holders, state)


def put_to(people: int) -> str:
    return "everyone" if people == EVERYONE else f"at least {people}" if people else ""


def hypothesis_rows(found: Iterable[Tested], vocabulary: Vocabulary) -> Iterator[Row]:
    for number, (hypothesis, _, figures, holders, state) in enumerate(found, 1):
        sides = keys.decode(hypothesis.key)
        yield {
            "hypothesis": number,
            "rule": table.name(
                *keys.worded(vocabulary.counts_as(sides) or sides, vocabulary.texts)
            ),
            "listed": hypothesis.listed.value,
            "removed": hypothesis.removed,
            "put_to": put_to(hypothesis.people) or None,
            "state": state,
            "people": figures.people,
            "meeting": figures.meeting,
            "holders": holders,
            **means(figures),
        }


def large_enough(groups: Mapping[int, Hashable]) -> dict[int, Hashable]:
    """Without the groups of fewer than five, on which no test can tell and no figure is shown."""
    sizes = Counter(groups.values())
    return {person: group for person, group in groups.items() if sizes[group] >= MIN_DIRECT}


def fixed_rules(hypotheses: Iterable[Hypothesis], vocabulary: Vocabulary) -> set[Rule]:
    """Those that everyone has been asked from the start, whatever the answers were."""
    always = (h for h in hypotheses if h.planned == h.people == EVERYONE and not h.removed)
    return set(filter(None, (vocabulary.rule(keys.decode(each.key)) for each in always)))


def comparison(
    answers: Sequence[RuleAnswer],
    fixed: Collection[Rule],
    groups: Mapping[int, Hashable] | None = None,
) -> Comparison:
    """By the study's own grouping, or else by these groups. `answers` are those that count.

    If the study has a grouping, it has steered the questions. That is allowed for in any split,
    since another grouping may well go together with that one.
    """
    answers = [each for each in answers if not each.volunteered and each.rule.condition]
    own = {each.person: each.group for each in answers if each.group is not None}
    heard = {each.person for each in answers}
    chosen = own if groups is None else {p: g for p, g in groups.items() if p in heard}
    return Comparison(answers, large_enough(chosen), steered=bool(own), fixed=fixed)


def group_rows(compared: Comparison, vocabulary: Vocabulary) -> Iterator[Row]:
    """For each rule that could be tested, the clearest first, a row for each group."""
    for found in filter(None, map(compared.difference, compared.tested)):
        name = table.name(*keys.worded(vocabulary.sides(found.rule), vocabulary.texts))
        for group, figures in found.groups.items():
            gaps = means(found) if group == found.group else dict.fromkeys(means(found))
            yield {
                "row": f"{name} | {group}",
                "rule": name,
                "group": str(group),
                "people": figures.people,
                "meeting": figures.meeting,
                **means(figures),
                **{f"difference_{column}": value for column, value in gaps.items()},
                "p": float(f"{found.p_value:.3g}"),
                "differs": found.differs,
            }


def means(figures: Figures | Difference) -> Row:
    cells: Row = {}
    for name in MEASURES:
        values = map(rounded, getattr(figures, name) or table.UNKNOWN)
        cells |= zip((name, f"{name}_low", f"{name}_high"), values, strict=True)
    return cells
