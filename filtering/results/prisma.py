"""The counts of a review's PRISMA 2020 flow diagram. Each record is in exactly one last box."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from crowdsite.analysis import Results
from crowdsite.files.lists import folded
from crowdsite.studies.models import Study
from filtering.engine.team.screening import CODES, STANDINGS, Standing
from filtering.models import Judgement, Search
from filtering.results import ballots, sources
from filtering.results.sources import Counts, Found


@dataclass(frozen=True)
class Flow:
    """One column of the diagram, from top to bottom."""

    by_kind: Mapping[str, Mapping[str, int]]
    """The records identified, by the kind of source and the source."""
    records: Counts
    standings: Mapping[Standing, int]
    reasons: Mapping[str, int]
    """Of the full texts that were excluded, in the order of the team's list."""
    included: Sequence[int]

    def _count(self, *standings: Standing) -> int:
        return sum(self.standings[each] for each in standings)

    @property
    def unread(self) -> int:
        return self._count(Standing.UNREAD)

    @property
    def unscreened(self) -> int:
        return self._count(Standing.TO_SCREEN, Standing.CONFLICT)

    @property
    def screened(self) -> int:
        return self.excluded + self.sought

    @property
    def excluded(self) -> int:
        return self._count(Standing.EXCLUDED)

    @property
    def sought(self) -> int:
        return self.not_retrieved + self.unassessed + self.assessed

    @property
    def not_retrieved(self) -> int:
        return self._count(Standing.NOT_RETRIEVED)

    @property
    def unassessed(self) -> int:
        return self._count(Standing.TO_ASSESS, Standing.FULL_TEXT_CONFLICT)

    @property
    def assessed(self) -> int:
        return self._count(Standing.FULL_TEXT_EXCLUDED, Standing.INCLUDED)


class Prisma:
    """Of all the searches together, or with an `update`, of that one beside what came before."""

    def __init__(self, study: Study, results: Results, update: int | None = None) -> None:
        self._results, found = results, sources.by_search(study)
        self.updates = sorted({each.search.update for each in found})
        new = [each for each in found if update in (None, each.search.update)]
        earlier = [each for each in found if each.search.update < (update or 0)]
        self.earlier = self._flow(earlier) if earlier else None
        is_other = Search.Kind.OTHER.__eq__
        self.databases = self._flow([each for each in new if not is_other(each.search.kind)])
        self.other = self._flow([each for each in new if is_other(each.search.kind)])
        self.both = self._flow(new)
        has_names = Judgement.objects.filter(answer__study=study).exclude(study_name="").exists()
        self._names = ballots.study_names(ballots.remarks(study, results) if has_names else ())

    def _flow(self, found: Sequence[Found]) -> Flow:
        columns = self._results.columns
        rows = np.array([item for each in found for item in each.items], np.intp) - 1
        standings = columns["standing"][rows]
        counts = np.bincount(standings, minlength=len(STANDINGS)).tolist()
        reasons = Counter(columns["reason"][rows][standings == CODES[Standing.FULL_TEXT_EXCLUDED]])
        kinds = {kind: [each for each in found if each.search.kind == kind] for kind in Search.Kind}
        return Flow(
            {
                kind: {name: each.identified for name, each in sources.by_source(own).items()}
                for kind, own in kinds.items()
            },
            sources.total(found),
            dict(zip(STANDINGS, counts, strict=True)),
            {self._results.summary["reasons"][code]: n for code, n in sorted(reasons.items())},
            (rows[standings == CODES[Standing.INCLUDED]] + 1).tolist(),
        )

    def studies(self, *flows: Flow | None) -> int:
        """Reports are of one study if anyone's names for their studies link them."""
        reports = [item for flow in flows if flow for item in flow.included]
        linked = DisjointSet(reports)
        first: dict[str, int] = {}
        for item in reports:
            for name in self._names.get(item, ()):
                linked.merge(item, first.setdefault(folded(name), item))
        return int(linked.n_subsets)
