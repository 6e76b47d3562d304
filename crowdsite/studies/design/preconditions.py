"""Making a change only if its subject is still as the researcher saw it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, ParamSpec, TypeVar

from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Study

P = ParamSpec("P")
T = TypeVar("T")


class Fact(NamedTuple):
    label: str
    value: str


class Precondition(NamedTuple):
    """Each fact must be as it was `shown`, or already as the change `wanted` it."""

    study: Study
    read: Callable[[], Mapping[str, Fact]]
    shown: Mapping[str, object]
    wanted: Mapping[str, str]

    def apply(self, change: Callable[P, T], *args: P.args, **named: P.kwargs) -> T:
        """Check and change under one lock, so that no other change comes between the two."""
        with locked(self.study):
            now = self.read()
            for name in self.shown.keys() & now.keys():
                if now[name].value not in (self.shown[name], self.wanted.get(name)):
                    raise Stale(self.study, self.shown, now)
            return change(*args, **named)


class Stale(Exception):
    def __init__(self, study: Study, shown: Mapping[str, object], now: Mapping[str, Fact]) -> None:
        self.study, self.shown, self.now = study, shown, now
