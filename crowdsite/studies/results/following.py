"""An analysis in memory that follows a study's log, going back only as far as a change reaches."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from crowdsite.analysis import Analysis, BaseDecisions, BaseSettings, Results, Revisable, fold
from crowdsite.engine.asking import Offer
from crowdsite.studies import kinds
from crowdsite.studies.models import Ledger, Study
from crowdsite.studies.results import counting

SPARE_OFFERS = 2000
"""How many offers are stored beyond those that a person may have had, or that others hold."""

_number = attrgetter("number")


class Outcome(NamedTuple):
    offers: list[Offer[str]]
    study_weights: Sequence[float]
    results: Results
    columns: bytes


def recipe(study: Study, **other_settings: object) -> Callable[[], Analysis]:
    """It makes an empty analysis, and needs no database for that."""
    inputs = kinds.of(study).inputs
    settings = inputs.settings(study).model_copy(update=other_settings)
    return partial(inputs.analysis, settings, inputs.decisions(study), *_terms(study))


def entries(study: Study, *, after: int = 0, up_to: int) -> Iterator[Any]:
    answers = counting.logged(study).filter(seq__gt=after, seq__lte=up_to)
    return kinds.of(study).inputs.entries(answers)


def _terms(study: Study) -> list[Sequence[bytes]]:
    """The analysis's third argument, where it takes one."""
    return [texts.terms(study)] if (texts := kinds.of(study).texts) else []


def _digest(terms: list[Sequence[bytes]]) -> bytes:
    digest = blake2b()
    for each in (item for items in terms for item in items):
        digest.update(len(each).to_bytes(4) + each)
    return digest.digest()


class Follower:
    """All that it reads is at least as new as the ledger that it is given."""

    analysis: Analysis
    _settings: BaseSettings
    _decisions: BaseDecisions

    def __init__(self) -> None:
        self.seen = Ledger(epoch=0, design_version=0)
        self._entries: list[Any] = []
        self._gaps = 0
        """How many of the sequence numbers had lost their answers, when that was last counted."""
        self._texts = b""
        self._outcome: Outcome | None = None

    def leads_to(self, ledger: Ledger) -> bool:
        return all(getattr(self.seen, name) <= getattr(ledger, name) for name in Ledger.FOLLOWED)

    def follow(self, study: Study, ledger: Ledger) -> None:
        log, kept = self._log(study, ledger)
        if ledger.epoch != self.seen.epoch:
            kept = self._decide(Study.objects.get(pk=study.pk), ledger, kept)
        elif kept < len(self._entries):
            kept = self._go_back(self._decisions, kept) or self._start(study)
        if ledger.attendance != self.seen.attendance:
            self._attend(counting.decisions_on_people(Study.objects.get(pk=study.pk)))
        if kept < len(log):
            fold(self.analysis, log[kept:])
            self._outcome = None
        self._entries, self.seen = log, ledger

    def outcome(self, unavailable: int) -> Outcome:
        """It is worked out again only if something that bears on it has changed."""
        if self._outcome is None:
            offers = list(islice(self.analysis.offers(), SPARE_OFFERS + unavailable))
            weights, results = self.analysis.study_weights(), self.analysis.results()
            self._outcome = Outcome(offers, weights, results, results.pack())
        return self._outcome

    def _log(self, study: Study, ledger: Ledger) -> tuple[list[Any], int]:
        """The log as it is now, and how many of its first entries the analysis has had."""
        had, up_to = self._entries, ledger.last_seq
        if ledger.epoch != self.seen.epoch:
            gaps, self._gaps = self._gaps, up_to - study.answers.filter(seq__lte=up_to).count()
            if gaps != self._gaps:  # Some were erased.
                log = list(entries(study, up_to=up_to))
                same = (n for n, (old, new) in enumerate(zip(had, log, strict=False)) if old != new)
                return log, next(same, min(len(had), len(log)))
        undone = self._undone(study) if had and ledger.undos != self.seen.undos else set()
        kept = bisect_left(had, min(undone), key=_number) if undone else len(had)
        rest = [entry for entry in had[kept:] if entry.number not in undone]
        return [*had[:kept], *rest, *entries(study, after=self.seen.last_seq, up_to=up_to)], kept

    def _undone(self, study: Study) -> set[int]:
        """The numbers of the entries that have been undone since they were read."""
        numbers = set(study.answers.filter(undone=True).values_list("seq", flat=True))
        return numbers.intersection(map(_number, self._entries))

    def _decide(self, study: Study, ledger: Ledger, kept: int) -> int:
        """Take in the study's settings and decisions. Gives how many entries are left after it."""
        inputs = kinds.of(study).inputs
        if not self.seen.epoch or inputs.settings(study) != self._settings:
            return self._start(study)
        is_redesigned = ledger.design_version != self.seen.design_version
        if is_redesigned and _digest(_terms(study)) != self._texts:
            return self._start(study)
        decisions = inputs.decisions(study)
        self._attend(decisions)
        if decisions == self._decisions and kept == len(self._entries):
            return kept
        return self._go_back(decisions, kept) or self._start(study)

    def _go_back(self, decisions: BaseDecisions, kept: int) -> int:
        """Gives 0, and changes nothing, where a new analysis is needed or would be quicker."""
        analysis, had = self.analysis, self._entries
        if not isinstance(analysis, Revisable):
            return 0
        if 2 * (kept := analysis.unaffected(decisions, had[:kept])) <= len(had):
            return 0
        for entry in reversed(had[kept:]):
            analysis.take_back(entry)
        if analysis.adopt(decisions) or kept < len(had):
            self._outcome = None
        self._decisions = decisions
        return kept

    def _attend(self, decisions: BaseDecisions) -> None:
        if (attendance := decisions.attendance) != self._decisions.attendance:
            self.analysis.attend(attendance)
            self._decisions = self._decisions.model_copy(update={"attendance": attendance})
            self._outcome = None

    def _start(self, study: Study) -> int:
        """Make a new analysis, which has had no entries."""
        if self.seen.epoch:
            del self.analysis  # Free its memory first.
        study = Study.objects.get(pk=study.pk)
        inputs, terms = kinds.of(study).inputs, _terms(study)
        self._settings, self._decisions = inputs.settings(study), inputs.decisions(study)
        self.analysis = inputs.analysis(self._settings, self._decisions, *terms)
        self._texts, self._outcome = _digest(terms), None
        return 0
