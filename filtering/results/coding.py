"""A filtering study's variables in the data files. See `kinds.data.Coding`."""

from collections.abc import Iterator, Sequence

from crowdsite.files.datasets import Datum, Gap, Level, Type, Variable, count, flag
from crowdsite.studies.kinds.data import Turn
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Lease, Study
from filtering.analysis import keys
from filtering.analysis.merges import Merges
from filtering.asking.phrases import POINTS
from filtering.inputs import decisions
from filtering.models import Criterion


class Coding:
    FIELDS: Sequence[str] = ("answer__vote__value",)
    of_person: Sequence[Variable] = (
        count("n_known", "Votes on questions whose answer is known"),
        count("n_right", "Right votes among those"),
    )

    def __init__(self, study: Study) -> None:
        decided, words = decisions(study), words_of(study)
        self._head = Merges(decided.duplicates, decided.removed).head
        items = list(study.all_items.order_by("number").values_list("number", "own_id", "title"))
        self._own_ids = {number: own_id for number, own_id, _ in items}
        criteria = Criterion.objects.filter(study=study).order_by("number", "version")
        self.of_answer: Sequence[Variable] = (
            Variable(
                "item",
                "Item",
                codes={number: title for number, _, title in items if title},
                note="A vote on a duplicate is under the item that it was merged into.",
            ),
            Variable("item_id", "Your own id for the item", Type.TEXT),
            Variable("criterion", "Criterion", codes={each.number: each.text for each in criteria}),
            count("version", "Version of the criterion", "Its label is that of the latest."),
            Variable(
                "vote",
                "Vote",
                level=Level.ORDINAL,
                codes={value: words[key] for key, value in reversed(POINTS.items())},
            ),
            flag("yes", "Voted yes", "Not applicable after cannot tell."),
        )

    def answers(self, turns: Sequence[Turn]) -> Iterator[tuple[Sequence[Datum], str]]:
        for turn in turns:
            if turn.purpose == Lease.Purpose.ATTENTION:
                yield (Gap.NOT_APPLICABLE, "", *[Gap.NOT_APPLICABLE] * 4), ""
                continue
            item, criterion, version = keys.decode(turn.question)
            item, (vote,) = self._head(item), turn.said
            yes = int(vote > 0) if vote else Gap.NOT_APPLICABLE
            said = (Gap.SKIPPED, Gap.SKIPPED) if vote is None else (vote, yes)
            yield (item, self._own_ids.get(item, ""), criterion, version, *said), ""

    def person(self, turns: Sequence[Turn]) -> Sequence[Datum]:
        votes = (each for each in turns if each.stands and each.purpose == Lease.Purpose.QUESTION)
        known = [each.correct for each in votes if each.correct is not None]
        return len(known), sum(known)
