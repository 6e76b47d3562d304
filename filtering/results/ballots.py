"""A review's ballots as its team may see them. A vote is private until the others are in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crowdsite.analysis import Cell, Results
from crowdsite.studies.models import Study
from filtering.analysis.review import Entry
from filtering.asking.reviewing import judgements_on
from filtering.design.papers import Papers
from filtering.engine.team.screening import BY_OUTCOME, STANDINGS, Standing, deciding
from filtering.engine.team.tally import Choice, Outcome, Stage, Tally
from filtering.models import Item, Judgement


def may_vote(study: Study, reader: int | None) -> bool:
    """`reader` is a participant's number: 0 before their first vote, None if they have none."""
    return reader is not None and study.state != Study.State.CLOSED


class StageView(NamedTuple):
    """One record at one stage, for one reader."""

    tally: Tally
    own: Judgement | None
    votes: list[Judgement]
    """Empty while the reader may not see them."""
    settlement: Judgement | None
    may_vote: bool

    @property
    def stage(self) -> Stage:
        return self.tally.stage

    @property
    def is_conflict(self) -> bool:
        return bool(self.votes) and self.tally.outcome is Outcome.CONFLICT


class RecordView:
    """Worked out from the log itself, so that a vote shows at once."""

    def __init__(self, item: Item, results: Results | None, reader: int | None) -> None:
        study, index = item.study, item.number - 1
        columns = results.columns if results and index < len(results.columns["needed"]) else None
        needed = int(columns["needed"][index]) if columns else 2
        tallies = (
            Tally(Stage.ABSTRACT, needed),
            Tally(Stage.FULL_TEXT, study.filtering.full_text_people),
        )
        rows = {row.answer.seq: row for row in judgements_on(item)}
        for seq, row in rows.items():
            said = row.answer.participant.number, row.choice, row.reason, row.settles, seq
            tallies[row.stage - 1].add(Entry.of(row.item_id, row.stage, *said).ballot)
        self.item, self.is_pilot = item, columns is not None and item.number in columns["pilot"]
        self.is_hidden = (
            self.is_pilot and may_vote(study, reader) and reader not in tallies[0].votes
        )
        """Whether the reader has yet to vote on this pilot record."""
        last = tallies[0] if self.is_hidden else deciding(*tallies)
        self.standing = (
            Standing.TO_SCREEN if self.is_hidden else BY_OUTCOME[last.stage, last.outcome]
        )
        if columns and not rows and STANDINGS[columns["standing"][index]] is Standing.UNREAD:
            self.standing = Standing.UNREAD
        self.reason = "" if self.is_hidden else last.reason(study.filtering.reasons)
        self.stages = []
        for tally in tallies[: last.stage]:
            is_blind, own = tally.is_blind or self.is_hidden, tally.votes.get(reader or 0)
            settlement = None if is_blind else tally.settlement
            self.stages.append(
                StageView(
                    tally,
                    rows[own.number] if own else None,
                    [] if is_blind else [rows[each.number] for each in tally.votes.values()],
                    rows[settlement.number] if settlement else None,
                    may_vote(study, reader) and (is_blind or own is not None or tally.wanted > 0),
                )
            )


class Remark(NamedTuple):
    """A ballot that counts."""

    item: int
    """The number of the record that is screened for its paper."""
    person: int
    name: str
    stage: int
    choice: str
    reason: str
    settles: bool
    note: str
    tags: list[str]
    study_name: str

    def __str__(self) -> str:
        said = f"{self.choice} ({self.reason})" if self.reason else self.choice
        return f"{self.name}{', settling a conflict' * self.settles}: {said}"


def remarks(study: Study, results: Results, reader: int = 0) -> Iterator[Remark]:
    """Those that the results have seen and that are private no longer, and all the reader's own."""
    papers, blind = Papers(study), set(results.columns["blind"].tolist())
    outdated = {seq for numbers in results.set_aside.values() for seq in numbers.tolist()}
    rows = Judgement.objects.filter(answer__study=study).order_by("answer__seq")
    who = "answer__participant__number", "answer__participant__reviewer__name"
    seen = int(results.columns["seen"][0])
    for seq, pk, person, *rest in rows.values_list(
        "answer__seq", "item", *who, *Remark._fields[3:]
    ).iterator():
        if seq not in outdated and (person == reader or (seq <= seen and seq not in blind)):
            yield Remark(papers.rows[papers.head(pk)].number, person, *rest)


def by_record(found: Iterable[Remark]) -> defaultdict[int, list[Remark]]:
    grouped = defaultdict(list)
    for remark in found:
        grouped[remark.item].append(remark)
    return grouped


def study_names(found: Iterable[Remark]) -> defaultdict[int, list[str]]:
    """By record, the names that its inclusions give its study."""
    names = defaultdict[int, list[str]](list)
    for each in found:
        if each.choice == Choice.INCLUDE and each.study_name not in ("", *names[each.item]):
            names[each.item].append(each.study_name)
    return names


def columns_of(study: Study, results: Results) -> dict[str, Callable[[Item], Cell]]:
    """What the team has said of each record, for a file of records."""
    found = list(remarks(study, results))
    said, names = by_record(found), study_names(found)

    def votes(stage: Stage) -> Callable[[Item], Cell]:
        return lambda item: "; ".join(str(e) for e in said[item.number] if e.stage == stage)

    return {
        "abstract_votes": votes(Stage.ABSTRACT),
        "full_text_votes": votes(Stage.FULL_TEXT),
        "notes": lambda item: "\n".join(f"{e.name}: {e.note}" for e in said[item.number] if e.note),
        "tags": lambda item: ", ".join(dict.fromkeys(t for e in said[item.number] for t in e.tags)),
        "study": lambda item: "; ".join(names[item.number]),
    }
