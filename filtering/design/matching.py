"""Matching a list against the records that a study has."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from django.db.models.functions import Left

from crowdsite.files.references import duplicates
from crowdsite.files.references.citation import Reference
from crowdsite.files.references.profiles import ABSTRACT_OPENING, Candidate
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from filtering.design.papers import Papers
from filtering.models import Search, Setup, numbered, searches_of


class After(NamedTuple):
    """What an import will come to."""

    rows: int
    """A launched study keeps a discarded row for its number's sake."""
    rows_in_draft: int
    staying: int
    """Of the items that are screened now."""
    leaving: int


class Matching:
    """A place counts through the study's records first, and then through the list's."""

    def __init__(self, study: Study, listed: Sequence[Candidate]) -> None:
        with snapshot():
            study.filtering = Setup.objects.get(study=study)
            self.papers, self.searches = Papers(study), list(searches_of(study))
            stored = _candidates(study)
        # A discarded head may have votes, and gets them back if its paper is imported again.
        rows = self.papers.rows.values()
        self.earlier = [row for row in rows if not (row.discarded and row.duplicate_of_id)]
        places = {row.pk: place for place, row in enumerate(self.earlier)}
        self._heads = [places[self.papers.head(row.pk)] for row in self.earlier]
        self._candidates = [*(stored[row.pk] for row in self.earlier), *listed]
        self.places = range(len(self.earlier), len(self._candidates))
        """Of the list."""
        self.merged, self.doubtful = duplicates.find(self._candidates, self._heads)

    def is_new(self, place: int) -> bool:
        """Whether it is the first record of a paper that the study does not screen."""
        return place in self._new

    @cached_property
    def _new(self) -> set[int]:
        firsts: dict[int, int] = {}
        for place in self.places:
            head = self.merged.get(place, place)
            if head in self.places or self.earlier[head].pk not in self.papers.records:
                firsts.setdefault(head, place)
        return set(firsts.values())

    def twins(self, corrected: Search) -> dict[int, int]:
        """Each record that a corrected file has again, with its earlier place.

        One for one, so that two copies which were kept apart both keep their votes.
        """
        copies: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place in self._places_of(corrected):
            copies[duplicates.identity(self._candidates[place])].append(place)
        return {
            place: earlier.popleft()
            for place in self.places
            if (earlier := copies.get(duplicates.identity(self._candidates[place])))
        }

    def merges(self, search: Search, *, keep_repeats: bool) -> dict[int, int]:
        """The head that each duplicate is stored under. The search may have an earlier file."""
        own = self._places_of(search)
        same = {place: self._heads[twin] for place, twin in self.twins(search).items()}
        if not keep_repeats:
            return self.merged | same
        free = {self._heads[place] for place in own} - set(same.values())
        for place, head in self.merged.items():
            if head in free and place not in same:
                same[place] = head
                free.remove(head)
        return same

    def after(self, going: set[int], new: Sequence[int], merges: Mapping[int, int]) -> After:
        """Once the records with the ids `going` are discarded, and those at `new` places stored."""
        papers, count = self.papers, len(self.earlier)
        joined = {
            head for head, rows in papers.records.items() if any(r.pk not in going for r in rows)
        }
        renewed = set()
        for place in new:
            while place in merges and place >= count:
                place = merges[place]
            if place < count:
                renewed.add(papers.head(self.earlier[place].pk))
        # A discarded head takes on a new record, whose own row then goes.
        inherited = {head for head in renewed if head in going or head not in joined}
        live = sum(map(len, papers.records.values())) - len(going) + len(new)
        screened = list(filter(papers.is_screened, papers.records))
        staying = sum(head in joined or head in renewed for head in screened)
        rows = len(papers.rows) + len(new) - len(inherited)
        return After(rows, live, staying, len(screened) - staying)

    def repeated_search(self, name: str, rows: int) -> tuple[Search | None, bool]:
        """The search whose file this seems to be again, and whether it surely corrects it.

        Another database may find the same papers, but writes them differently. An update holds
        more. A sure correction lacks no record, so that taking it for one loses none.
        """
        found = set(self.merged.values())
        listed = {duplicates.identity(self._candidates[place]) for place in self.places}
        for search in reversed(self.searches):
            own, is_namesake = self._places_of(search), search.name == name
            verbatim = {n for n in own if duplicates.identity(self._candidates[n]) in listed}
            again = verbatim | {place for place in own if self._heads[place] in found}
            if 2 * len(again if is_namesake else verbatim) > len(own):
                is_whole = len(again) == len(own) >= rows - search.unusable - search.dropped
                return search, is_whole and (is_namesake or search.unusable > 0)
        return None, False

    def _places_of(self, search: Search) -> list[int]:
        rows = enumerate(self.earlier)
        return [place for place, row in rows if row.search_id == search.pk and not row.discarded]


def _candidates(study: Study) -> dict[int, Candidate]:
    names = ("pk", "own_id", "title", "opening", "text_lender", "fingerprint", "reference")
    rows = numbered(study).annotate(opening=Left("text", ABSTRACT_OPENING)).values_list(*names)
    return {
        pk: Candidate(own_id, title, "" if lender else text, digest, Reference.of_json(cited))
        for pk, own_id, title, text, lender, digest, cited in rows.iterator()
    }
