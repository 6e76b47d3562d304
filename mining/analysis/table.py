"""Mining results as columns, with a row for each rule, most probable first. Free of Django."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowdsite.analysis import Row, rounded
from crowdsite.phrasing import counted, percent
from mining.analysis import keys
from mining.analysis.vocabulary import Vocabulary
from mining.engine.findings import Estimate, Findings, State
from mining.engine.rules import Rule

Columns: TypeAlias = Mapping[str, NDArray[Any]]

STATES = list(State)
IMPROBABLE = (State.UNLIKELY, State.NOT_SIGNIFICANT)
SIDE_WIDTH = 3
"""A side's term ids are padded to this many with zeros."""
PADDING = (0,) * SIDE_WIDTH
ESTIMATES = (
    *("probability", "support", "support_low", "support_high"),
    *("confidence", "confidence_low", "confidence_high", "reach", "lift"),
    *("own_support", "own_confidence"),
)
UNKNOWN = (np.nan,) * 3
SIGNS = re.compile('[+→"]')


def columns(
    findings: Findings, vocabulary: Vocabulary, differing: Collection[Rule] = ()
) -> dict[str, NDArray[Any]]:
    estimates = findings.estimates
    states = [findings.state(each) for each in estimates]
    numbers = np.array([_numbers(each) for each in estimates], float).reshape(-1, len(ESTIMATES))
    padded = map(_padded, map(vocabulary.sides, (each.rule for each in estimates)))
    sides = np.fromiter(chain.from_iterable(padded), np.int64)
    return {
        **dict(zip(ESTIMATES, numbers.T, strict=True)),
        "terms": sides.reshape(-1, 2, SIDE_WIDTH),
        "state": np.array([STATES.index(state) for state in states], np.int8),
        "people": np.array([each.answers for each in estimates], np.int32),
        "mentions": np.array([each.mentions for each in estimates], np.int32),
        "listed": np.array([each.listed for each in estimates], bool),
        "differs": np.array([each.rule in differing for each in estimates], bool),
        "folds_under": np.array(_folding(estimates, states), np.int32),
    }


def _padded(sides: keys.Sides) -> tuple[int, ...]:
    condition, outcome = sides
    return (condition + PADDING)[:SIDE_WIDTH] + (outcome + PADDING)[:SIDE_WIDTH]


def _numbers(estimate: Estimate) -> tuple[float | None, ...]:
    confidence, base_rate = estimate.confidence, estimate.base_rate
    lift = confidence.value / base_rate if confidence and base_rate else None
    means = *estimate.support, *(confidence or UNKNOWN)
    own = estimate.own_support, estimate.own_confidence
    return (estimate.probability, *means, estimate.reach, lift, *own)


def _folding(estimates: Sequence[Estimate], states: Sequence[State]) -> list[int]:
    """For each rule, the row of a simpler rule in the same state that says as much, or -1."""
    row_of = {each.rule: row for row, each in enumerate(estimates)}

    def confidence(rule: Rule) -> float:
        mean = estimates[row_of[rule]].confidence if rule in row_of else None
        return mean.value if mean else 0.0

    under = [-1] * len(estimates)
    possible = (row for row, state in enumerate(states) if state not in IMPROBABLE)
    for row in sorted(possible, key=lambda row: sum(map(len, estimates[row].rule))):
        rule, mean = estimates[row].rule, estimates[row].confidence
        if mean is None:
            continue
        # A longer condition should raise the confidence. Outcomes should go together more than
        # they would by chance.
        shorter = (Rule(part, rule.outcome) for part in _parts(rule.condition))
        simpler = [(each, confidence(each)) for each in shorter]
        for part in _parts(rule.outcome):
            each = Rule(rule.condition, part)
            rest = Rule.of(rule.condition, set(rule.outcome) - set(part))
            simpler.append((each, confidence(each) * confidence(rest)))
        for each, expected in simpler:
            if each in row_of and states[row_of[each]] == states[row] and mean.low <= expected:
                under[row] = row_of[each] if under[row_of[each]] < 0 else under[row_of[each]]
                break
    return under


def _parts(side: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (part for size in range(1, len(side)) for part in combinations(side, size))


def sides(table: Columns, row: int) -> keys.Sides:
    condition, outcome = (tuple(filter(None, side)) for side in table["terms"][row].tolist())
    return condition, outcome


def row_of(table: Columns, wanted: keys.Sides) -> int | None:
    if max(map(len, wanted)) > SIDE_WIDTH:
        return None
    padded = [(*sorted(side), *PADDING)[:SIDE_WIDTH] for side in wanted]
    found = np.flatnonzero((table["terms"] == padded).all(axis=(1, 2)))
    return int(found[0]) if found.size else None


def name(condition: Sequence[str], outcome: Sequence[str]) -> str:
    """What tells the rows of an export apart. A term with a sign in it is quoted."""
    quoted = (
        " + ".join(json.dumps(t, ensure_ascii=False) if SIGNS.search(t) else t for t in side)
        for side in (condition, outcome)
    )
    return " → ".join(quoted)


def outside_intervals(table: Columns, row: int) -> dict[str, float]:
    """The plain means of a rule's own answers that lie outside its intervals, as both are shown."""
    outside = {}
    for name in ("support", "confidence"):
        own, low, high = (
            float(table[n][row]) for n in (f"own_{name}", f"{name}_low", f"{name}_high")
        )
        if (own < low or own > high) and percent(own) not in (percent(low), percent(high)):
            outside[name] = own
    return outside


def _note(table: Columns, row: int) -> str:
    apart = [f"a {name} of {percent(own)}" for name, own in outside_intervals(table, row).items()]
    if not apart:
        return ""
    people = counted(int(table["people"][row]), "person", "people")
    return (
        f"On their own, the {people} asked this very rule would give {' and '.join(apart)}. "
        "The estimate also weighs the answers about related rules."
    )


def rows(
    table: Columns, texts: Mapping[int, str], only: Iterable[int] | None = None
) -> Iterator[Row]:
    def named(row: int) -> str:
        return name(*keys.worded(sides(table, row), texts))

    for row in range(len(table["state"])) if only is None else only:
        under = int(table["folds_under"][row])
        yield {
            "rule": named(row),
            "state": STATES[table["state"][row]].value,
            **{column: rounded(table[column][row]) for column in ESTIMATES},
            "people": int(table["people"][row]),
            "mentions": int(table["mentions"][row]),
            "inferred": not table["people"][row],
            "folds_under": named(under) if under >= 0 else None,
            "note": _note(table, row) or None,
        }
