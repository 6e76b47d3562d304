"""A mining study's variables in the data files. See `kinds.data.Coding`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from crowdsite.analysis import Reason
from crowdsite.files.datasets import Datum, Gap, Level, Variable, flag, measure
from crowdsite.studies.kinds.data import Turn
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Lease, Study
from mining import inputs
from mining.analysis import keys, scales, table
from mining.asking import sentences
from mining.models import Confirmation, ListedRule, Report
from mining.results import confirming

Purpose = Lease.Purpose
NOT_APPROVED = {0: "Not approved"}
"""What a participant typed is in no data file until a researcher has approved it."""
SIDES = {"if": "Condition", "then": "Outcome"}


class Place(NamedTuple):
    """Where the person file has a rule's answer."""

    wave: int
    rule: keys.Sides | str
    """After merges. In a confirmation, where merges do not apply, its key."""


class Coding:
    FIELDS: Sequence[str] = tuple(
        f"answer__report__{name}" for name in ("rule", "volunteered", "frequency", "confidence")
    )

    def __init__(self, study: Study) -> None:
        self._study, self._vocabulary = study, inputs.vocabulary_of(study)
        self._confirmation = Confirmation.objects.filter(study=study).first()
        words = words_of(study)
        often = sentences.frequency_options(words, study.mining)
        follows = sentences.confidence_options(words, study.mining)
        self._often, self._follows = (
            {option.value: code for code, option in enumerate(each)} for each in (often, follows)
        )
        self._said = _said_variables(often, follows, study.mining.unit)

        reports = Report.objects.filter(answer__study=study).values_list("rule", flat=True)
        skips = study.leases.filter(outcome=Lease.Outcome.SKIPPED).exclude(question="")
        asked = {*reports.distinct(), *skips.values_list("question", flat=True).distinct()}
        self._merged = {key: self._vocabulary.merged(keys.decode(key)) for key in asked}
        self._hypotheses = [self._merge(each.key) for each in inputs.hypotheses(study)]
        of_rule, self._rules = self._describe_rules()
        is_open = flag("open", "An open question, in which they named the rule themselves")
        self.of_answer: Sequence[Variable] = [is_open, *of_rule, *self._said]

        places = list(self._listed())
        self._places = [place for place, _ in places]
        self.of_person: Sequence[Variable] = [each for _, own in places for each in own]

    def answers(self, turns: Sequence[Turn]) -> Iterator[tuple[Sequence[Datum], str]]:
        nothing, seen = [Gap.NOT_APPLICABLE] * len(self.of_answer), set()
        for turn in turns:
            key = turn.said[0] or turn.question
            if turn.purpose == Purpose.ATTENTION:
                yield nothing, ""
            elif not key:  # An open question that was skipped.
                yield [1, *[Gap.SKIPPED] * (len(nothing) - 1)], ""
            else:
                sides = self._merged[key]
                reason = self._why_not(sides, (turn.wave, sides) in seen)
                seen.add(turn.stands and (turn.wave, sides))
                yield (int(bool(turn.said[1])), *self._rules[sides], *self._values(turn)), reason

    def person(self, turns: Sequence[Turn]) -> Sequence[Datum]:
        """As in the results, a person's first closed answer about a rule stands."""
        found: dict[Place, Turn] = {}
        for turn in turns:
            if (place := self._place(turn)) and not (place in found and found[place].stands):
                found[place] = turn
        unasked = [Gap.NOT_ASKED] * len(self._said)
        cells = (self._values(found[each]) if each in found else unasked for each in self._places)
        return [value for own in cells for value in own]

    def _place(self, turn: Turn) -> Place | None:
        key = turn.said[0] or turn.question
        if turn.purpose == Purpose.ATTENTION or turn.undone or turn.said[1] or not key:
            return None
        if turn.purpose != Purpose.CONFIRM:
            return Place(turn.wave, self._merged[key])
        last = self._confirmation.last_answer if self._confirmation else None
        return None if last is not None and (turn.seq or 0) > last else Place(1, key)

    def _values(self, turn: Turn) -> Sequence[Datum]:
        """Of `_said_variables`."""
        if turn.seq is None:
            return [Gap.SKIPPED] * len(self._said)
        if turn.purpose == Purpose.CONFIRM and not (
            self._confirmation and self._confirmation.ended
        ):
            return [Gap.WITHHELD] * len(self._said)
        *_, frequency, confidence = turn.said
        often = self._often[frequency]
        if confidence is None or not frequency:  # After "never", or about one term alone.
            return often, Gap.NOT_APPLICABLE, frequency, Gap.NOT_APPLICABLE, frequency
        return often, self._follows[confidence], frequency, confidence, frequency * confidence

    def _why_not(self, sides: keys.Sides, is_repeat: bool) -> str:
        if not self._vocabulary.approves(sides):
            return Reason.NOT_APPROVED
        return Reason.NO_OUTCOME if not sides[1] else Reason.REPEAT if is_repeat else ""

    def _merge(self, key: str) -> keys.Sides:
        return self._vocabulary.merged(keys.decode(key))

    def _name(self, sides: keys.Sides) -> str:
        return table.name(*keys.worded(sides, self._vocabulary.texts))

    def _describe_rules(self) -> tuple[list[Variable], Mapping[keys.Sides, Sequence[Datum]]]:
        """The variables that say what an answer is about, and each rule's values of them."""
        vocabulary, rules = self._vocabulary, sorted(set(self._merged.values()))
        numbers = {sides: n for n, sides in enumerate(filter(vocabulary.approves, rules), 1)}
        names = {number: self._name(sides) for sides, number in numbers.items()}
        hypotheses = {sides: n for n, sides in reversed(list(enumerate(self._hypotheses, 1)))}
        listed = {number: self._name(sides) for number, sides in enumerate(self._hypotheses, 1)}
        terms = {id_: vocabulary.terms[id_] for id_ in sorted(vocabulary.shown)}
        texts = {
            id_: ": ".join(filter(None, (term.get("code"), term["text"])))
            for id_, term in terms.items()
        }
        categories = list(dict.fromkeys(filter(None, (t.get("category") for t in terms.values()))))
        category = {
            id_: categories.index(name) + 1
            for id_, term in terms.items()
            if (name := term.get("category"))
        }
        width = max([self._study.mining.max_size - 1, *(len(x) for each in rules for x in each)])

        note = "After merges. The numbers can change from one export to the next."
        variables = [
            Variable("rule", "Rule", codes=NOT_APPROVED | names, note=note),
            Variable("hypothesis", "Hypothesis", codes={0: "None"} | listed),
        ]
        for (side, word), place in product(SIDES.items(), range(1, width + 1)):
            label = f"{word}, term {place}"
            variables.append(Variable(f"{side}{place}", label, codes=NOT_APPROVED | texts))
            if categories:
                codes = dict(enumerate(["None", *categories]))
                variables.append(Variable(f"{side}{place}_cat", f"{label}: category", codes=codes))

        def values(sides: keys.Sides) -> Iterator[Datum]:
            yield from (numbers.get(sides, 0), hypotheses.get(sides, 0))
            for side, place in product(sides, range(width)):
                id_ = side[place] if place < len(side) else None
                yield Gap.NOT_APPLICABLE if id_ is None else id_ if id_ in terms else 0
                if categories:
                    yield Gap.NOT_APPLICABLE if id_ is None else category.get(id_, 0)

        return variables, {sides: tuple(values(sides)) for sides in rules}

    def _listed(self) -> Iterator[tuple[Place, list[Variable]]]:
        """h1 is the first hypothesis, r1 the first other rule of a wave, and c1 a frozen one."""
        repeated = self._study.listed_rules.filter(purpose=ListedRule.Purpose.WAVE)
        later = [(wave, self._merge(key)) for wave, key in repeated.values_list("wave", "key")]
        others = dict.fromkeys(sides for _, sides in later if sides not in self._hypotheses)
        for letter, rules in (("h", self._hypotheses), ("r", others)):
            for number, sides in enumerate(rules, 1):
                for wave in sorted({1, *(wave for wave, each in later if each == sides)}):
                    yield Place(wave, sides), self._about(f"{letter}{number}", sides, wave)
        for number, frozen in enumerate(confirming.frozen_rules(self._study), 1):
            yield Place(1, frozen.key), self._about(f"c{number}", keys.decode(frozen.key), 1)

    def _about(self, stem: str, sides: keys.Sides, wave: int) -> list[Variable]:
        end, when = (f"_w{wave}", f", wave {wave}") if wave > 1 else ("", "")
        return [
            replace(
                each,
                name=f"{stem}_{each.name}{end}",
                label=f"{stem.upper()} {each.label.lower()}{when}: {self._name(sides)}",
            )
            for each in self._said
        ]


def _said_variables(
    often: Sequence[scales.Option], follows: Sequence[scales.Option], unit: str
) -> list[Variable]:
    def chosen(name: str, label: str, options: Sequence[scales.Option], note: str) -> Variable:
        codes = {code: option.label for code, option in enumerate(options)}
        return Variable(name, label, level=Level.ORDINAL, codes=codes, note=note)

    after_never = "Not applicable after never."
    return [
        chosen("freq_opt", "Frequency option", often, "How often the condition holds."),
        chosen("conf_opt", "Confidence option", follows, f"How often it follows. {after_never}"),
        measure("freq", "Frequency", f"The share of {unit} with the condition, from 0 to 1."),
        measure("conf", "Confidence", f"The share of those with the outcome. {after_never}"),
        measure("supp", "Support", "Frequency times confidence, and 0 after never."),
    ]
