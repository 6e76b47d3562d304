"""Each later wave's answers, paired with the same people's first ones. Free of Django."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crowdsite.analysis import Results, Row, rounded
from mining.analysis import keys, table
from mining.analysis.own_answers import large_enough, means
from mining.analysis.values import Decisions, When
from mining.analysis.vocabulary import Vocabulary
from mining.engine import changes
from mining.engine.changes import Attrition, Change, Gaps, Said
from mining.engine.findings import Mean
from mining.engine.groups.differences import MEASURES, Figures
from mining.engine.rules import Rule, RuleAnswer


class Part(NamedTuple):
    """What everyone, or one group, says of a rule in a later wave."""

    figures: Figures
    """Of all who answered in this wave, with or without a first answer."""
    change: Change
    attrition: Attrition
    contrast: Gaps | None = None
    """A group's change less that of the other groups."""


class Repeated(NamedTuple):
    """One rule in one later wave."""

    wave: int
    rule: Rule
    first: Figures
    """Of all who answered in wave 1."""
    everyone: Part
    groups: Mapping[str, Part]
    """By the study's named grouping, without the groups of fewer than five."""
    changed: bool
    """With a risk of 5% that any of the wave's rules is said to have, where none has."""
    is_picked: bool
    """Whether it was no hypothesis before launch, so that its first answers may have chosen it."""
    holders: int
    """The people who follow the rule in either wave."""


def follow(
    decisions: Decisions,
    vocabulary: Vocabulary,
    results: Results,
    answers: Sequence[RuleAnswer],
    later: Iterable[tuple[int, RuleAnswer]],
) -> list[Repeated]:
    """By wave and then by rule. `answers` are wave 1's that count, and `later` all the others."""
    if not decisions.waves:
        return []
    doubted = {int(person) for person, note in results.people.items() if note.get("doubt")}
    out = (doubted - set(decisions.trusted)) | set(decisions.left_out)
    failed = {(plan.number, person) for plan in decisions.waves for person in plan.left_out}
    closed = [each for each in answers if not each.volunteered]
    said: defaultdict[tuple[int, Rule], dict[int, RuleAnswer]] = defaultdict(dict)
    for wave, each in (*((1, each) for each in closed), *later):
        if each.person not in out and (wave, each.person) not in failed:
            said[wave, each.rule].setdefault(each.person, each)  # A merge can bring a second.
    members = defaultdict(set)
    for person, group in large_enough({e.person: e.group for e in closed if e.group}).items():
        members[str(group)].add(person)
    planned = _rules((h.key for h in decisions.hypotheses if h.listed is When.BEFORE), vocabulary)

    found = []
    for plan in decisions.waves:
        rules = _rules(plan.rules, vocabulary)
        invited = range(plan.last_participant + 1)
        pairs = [(_of(said[1, rule], invited), said[plan.number, rule]) for rule in rules]
        parts = [_part(*pair) for pair in pairs]
        marks = changes.changed([part.change for part in parts])
        for rule, pair, part, changed in zip(rules, pairs, parts, marks, strict=True):
            first, groups = changes.figures(said[1, rule].values()), _by_group(*pair, members)
            holders = len({each.person for one in pair for each in one.values() if each.support})
            is_picked = rule not in planned
            found.append(
                Repeated(plan.number, rule, first, part, groups, changed, is_picked, holders)
            )
    return found


def _rules(listed: Iterable[str], vocabulary: Vocabulary) -> list[Rule]:
    return list(dict.fromkeys(filter(None, (vocabulary.rule(keys.decode(k)) for k in listed))))


def _of(said: Said, people: range | set[int]) -> Said:
    return {person: answer for person, answer in said.items() if person in people}


def _part(first: Said, later: Said) -> Part:
    figures = changes.figures(later.values())
    return Part(figures, changes.change(first, later), changes.attrition(first, later))


def _by_group(first: Said, later: Said, members: Mapping[str, set[int]]) -> dict[str, Part]:
    found, grouped = {}, set().union(*members.values())
    for name in sorted(members):
        part = _part(_of(first, members[name]), _of(later, members[name]))
        others = changes.change(_of(first, grouped - members[name]), later)
        found[name] = part._replace(contrast=changes.contrast(part.change, others))
    return found


def rows(found: Iterable[Repeated], vocabulary: Vocabulary) -> Iterator[Row]:
    """For each wave and rule, a row for everyone and one for each group."""
    for each in found:
        name = table.name(*keys.worded(vocabulary.sides(each.rule), vocabulary.texts))
        for group, part in (("", each.everyone), *each.groups.items()):
            yield {
                "row": " | ".join(filter(None, (f"wave {each.wave}", name, group))),
                "wave": each.wave,
                "rule": name,
                "group": group or None,
                "picked": each.is_picked,
                "changed": None if group else each.changed,
                **_cells(part),
            }


def _cells(part: Part) -> Row:
    figures, change, attrition, contrast = part
    row: Row = {"people": figures.people, "meeting": figures.meeting, **means(figures)}
    row |= {"pairs": change.people, "pairs_meeting": change.meeting, "lost": attrition.left.people}
    for name, shift in zip(MEASURES, change.shifts, strict=True):
        row[f"before_{name}"] = shift and rounded(shift.before)
        row[f"after_{name}"] = shift and rounded(shift.after)
        row |= _mean(f"change_{name}", shift.change if shift else None)
        row[f"p_{name}"] = shift and float(f"{shift.p_value:.3g}")
        row |= _mean(f"contrast_{name}", getattr(contrast, name) if contrast else None)
        row |= _mean(f"attrition_{name}", getattr(attrition.gaps, name))
    return row


def _mean(name: str, mean: Mean | None) -> Row:
    values = map(rounded, mean or table.UNKNOWN)
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
