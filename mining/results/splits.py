"""Hypotheses, and the findings split by group, ready for a page or a file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from crowdsite.analysis import Results
from crowdsite.files.lists import folded
from crowdsite.studies.models import Study
from crowdsite.studies.participants import groups
from crowdsite.studies.results import counting
from mining import inputs
from mining.analysis import keys, own_answers, table
from mining.analysis.fold import counted_answers
from mining.engine.groups.differences import Comparison, Figures
from mining.engine.rules import Rule, RuleAnswer
from mining.results.rule_lists import FEWEST_HOLDERS, RuleList

REPORTED_DIFFERENCES = 50


def named_grouping(study: Study) -> groups.Grouping | None:
    """The one that steers the questions."""
    return next((each for each in groups.groupings(study) if each.name == study.compare_by), None)


class OwnAnswers:
    """The closed answers that count in these results. Make it within a snapshot."""

    def __init__(self, study: Study, results: Results, *, public: bool = False) -> None:
        self.study, self.results, self.public = study, results, public
        self.rules = RuleList(study, results.columns, public=public)
        self.vocabulary, self.listed = self.rules.vocabulary, inputs.hypotheses(study)

    @cached_property
    def answers(self) -> list[RuleAnswer]:
        log = counting.logged(self.study).filter(
            seq__lte=self.results.summary["last_answer"],
            report__volunteered=False,
            participant__left_out=False,
        )
        return counted_answers(inputs.entries(log), self.vocabulary, self.results)

    @cached_property
    def _by_rule(self) -> Mapping[Rule, list[RuleAnswer]]:
        found = defaultdict(list)
        for answer in self.answers:
            found[answer.rule].append(answer)
        return found

    def about(self, rule: Rule) -> Sequence[RuleAnswer]:
        return self._by_rule.get(rule, ())

    @cached_property
    def tested(self) -> list[own_answers.Tested]:
        answers = self.answers if self.listed else []
        return list(own_answers.tested(self.listed, self.vocabulary, answers, self.results.columns))

    def compared(self, members: Mapping[int, str] | None = None) -> Comparison:
        fixed = own_answers.fixed_rules(self.listed, self.vocabulary)
        return own_answers.comparison(self.answers, fixed, members)

    def worded(self, sides: keys.Sides) -> dict[str, Any]:
        row = table.row_of(self.results.columns, sides)
        return {"parts": self.rules.parts(sides), "slug": row is not None and keys.to_slug(sides)}

    def hypotheses(self) -> list[dict[str, Any]]:
        """As with any rule, outsiders see only those that five people report."""
        return [
            {"hypothesis": hypothesis, "figures": figures, "state": state}
            | {"put_to": own_answers.put_to(hypothesis.people)}
            | self.worded(self.vocabulary.sides(rule) if rule else keys.decode(hypothesis.key))
            for hypothesis, rule, figures, holders, state in self.tested
            if holders >= FEWEST_HOLDERS or not self.public
        ]


class Split:
    """The findings by one grouping."""

    def __init__(self, own: OwnAnswers, grouping: groups.Grouping) -> None:
        self.own, self.grouping = own, grouping
        members, heard = groups.members(own.study, grouping), {each.person for each in own.answers}
        self.compared = own.compared(members)
        sizes = Counter(group for person, group in members.items() if person in heard)
        self.sizes = [(name, sizes[str(name)]) for name in self.compared.names]
        self.ungrouped = len(heard) - sum(size for _, size in self.sizes)
        """The people who answered and have no group, or one of fewer than five."""
        self.is_steered = any(each.group is not None for each in own.answers)

    def rows(self, rules: Iterable[Rule | None]) -> list[dict[str, Any]]:
        differences = map(self.compared.difference, dict.fromkeys(filter(None, rules)))
        return [
            {**self.own.worded(self.own.vocabulary.sides(each.rule)), "found": each}
            | {"groups": list(each.groups.items()), "is_tested": self.compared.is_tested(each.rule)}
            for each in differences
            if each
            and not (self.own.public and self._tells_on_few(each.rule, each.groups.values()))
        ]

    def reported(self) -> list[dict[str, Any]]:
        """The rules that differ, and the hypotheses."""
        differing = self.compared.differing[:REPORTED_DIFFERENCES]
        return self.rows([*differing, *(each.rule for each in self.own.tested)])

    def hypotheses(self) -> list[dict[str, Any]]:
        return self.rows(each.rule for each in self.own.tested)

    def matching(self, search: str) -> Sequence[Rule]:
        """Of the rules that could be tested, those in whose terms every word of it occurs."""
        words = folded(search).split()
        texts = ((rule, folded(" ".join(rule.terms))) for rule in self.compared.tested)
        return [rule for rule, text in texts if all(word in text for word in words)]

    def _tells_on_few(self, rule: Rule, shown: Iterable[Figures]) -> bool:
        """Also by subtraction, from the rule's figures for everyone."""
        said = self.own.about(rule)
        people, meeting = zip(*((each.people, each.meeting) for each in shown), strict=True)
        rest = len(said) - sum(people), sum(bool(each.frequency) for each in said) - sum(meeting)
        holders = sum(bool(each.support) for each in said)
        is_few = any(0 < count < FEWEST_HOLDERS for count in (*people, *meeting, *rest))
        return is_few or holders < FEWEST_HOLDERS
