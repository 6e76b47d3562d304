"""The stored offers, and how much of them is in flight, as a request sees them.

With a crowd, counting the leases and passing the offers that they hold would take most of each
request's time. So a process then counts twice a second, and adds what is new in between.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from crowdsite.engine.asking import Chooser, Offer, Pause, Turn
from crowdsite.studies import kinds
from crowdsite.studies.answers import queries
from crowdsite.studies.log import sql
from crowdsite.studies.models import Ledger, Study

OFFERS_A_PAGE = 100
CACHED_PAGES = 256
CROWD = 100
"""With fewer questions in flight, each request counts them all."""
RECOUNT = timedelta(seconds=0.5)
"""So a place that a skip, an undo or an expiry frees may stay unused for this long."""
TOP = -(2**63)


@dataclass
class Tally:
    """What is in flight in one study, since its offers last changed."""

    study: Study
    state: Hashable
    counted: datetime
    updated: datetime
    questions: Counter[Hashable]
    last_seq: int = 0
    held: int = 0
    """Live leases that hold a place in the budget, or more."""
    start: int = TOP
    exhausted: int = TOP
    """Up to this rank, no offer is left for anyone. `start` is one page before it."""

    def add(self, taken: queries.Taken, ledger: Ledger, now: datetime) -> None:
        keys = filter(queries.NOT_THE_ENGINES.__ne__, taken.held + taken.unseen)
        self.questions.update(map(kinds.of(self.study).questions.decode, keys))
        self.held, self.last_seq, self.updated = self.held + len(taken.held), ledger.last_seq, now

    def offers(
        self, without: Iterable[str], keys: dict[Hashable, str]
    ) -> Iterator[Offer[Hashable]]:
        """By rank. It notes the key of each in `keys`."""
        theirs, after = set(without), self.start
        while True:
            page = self._page(after)
            for key, offer in page:
                if key not in theirs:
                    keys[offer.question] = key
                    yield offer
            if len(page) < OFFERS_A_PAGE:
                return
            after = page[-1][1].rank

    def pass_exhausted(self, chooser: Chooser[Hashable], turn: Turn[Hashable]) -> None:
        """Leave out the first pages, as far as the chooser would give nobody anything from them."""
        while len(page := self._page(self.exhausted)) == OFFERS_A_PAGE:
            anyone = replace(turn, offers=(offer for _, offer in page), recent=(), may_skip=False)
            if chooser(anyone) is not Pause.WAIT:
                return
            self.start, self.exhausted = self.exhausted, page[-1][1].rank

    def _page(self, after: int) -> list[tuple[str, Offer[Hashable]]]:
        return _page_of_offers(self.study.kind, self.study.pk, after, self.state)


_tallies: dict[str, Tally] = {}
"""By the study's key, which its ledger's lock guards."""


def new_tally(study: Study, ledger: Ledger, taken: queries.Taken, now: datetime) -> Tally:
    tally = Tally(study, _state(study, ledger), now, now, Counter())
    tally.add(taken, ledger, now)
    return tally


def keep(tally: Tally) -> None:
    """For the next requests, if there is a crowd. Call it with the ledger locked."""
    for key, other in _tallies.copy().items():
        if key == tally.study.key or tally.counted - other.counted > RECOUNT:
            _tallies.pop(key, None)
    if tally.questions.total() >= CROWD:
        _tallies[tally.study.key] = tally


def kept_tally(study: Study, ledger: Ledger, now: datetime) -> Tally | None:
    tally = _tallies.get(study.key)
    is_recent = tally and tally.updated <= now < tally.counted + RECOUNT
    return tally if tally and is_recent and tally.state == _state(study, ledger) else None


def _state(study: Study, ledger: Ledger) -> Hashable:
    return study.key, ledger.version, ledger.cursor, ledger.computed_epoch


@lru_cache(maxsize=CACHED_PAGES)
def _page_of_offers(
    kind: str, study_id: int, after: int, state: Hashable
) -> list[tuple[str, Offer[Hashable]]]:
    """Offers change only along with the ledger's state, so a process reads each page once."""
    decode = kinds.KINDS[kind].questions.decode
    offers = sql.run(
        "SELECT question, rank, quota, weight FROM studies_storedoffer "
        "WHERE study_id = %s AND rank > %s ORDER BY rank LIMIT %s",
        *(study_id, after, OFFERS_A_PAGE),
    )
    return [(key, Offer(decode(key), *rest)) for key, *rest in offers]
