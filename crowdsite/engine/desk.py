"""Handing an engine's questions to people in memory, as the site does from its database."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from crowdsite.engine.asking import RECENT, Chooser, Engine, Pause, Q, Turn
from crowdsite.engine.sitting import Sitting


class Answer(Protocol):
    @property
    def person(self) -> int: ...

    @property
    def question(self) -> Hashable:
        """What the answer is about, which its author is then never asked."""


A = TypeVar("A", bound=Answer)


@dataclass
class _Person:
    number: int
    turns: int = 0
    had: set[Hashable] = field(default_factory=set)


@dataclass
class Visit(Generic[Q]):
    answers: int = 0
    """With the checks among them."""
    skips: int = 0
    checks: int = 0
    recent: deque[Q] = field(default_factory=lambda: deque(maxlen=RECENT))
    lease: Q | None = None


class Desk(Generic[Q, A]):
    """Who is in a sitting, what each has had, and which questions are out.

    People pass every attention check, so a check only takes a place in their sitting.
    """

    def __init__(
        self, engine: Engine[Q, A], choose: Chooser[Q], seed: int, sitting: Sitting
    ) -> None:
        self._engine, self._choose, self._seed, self._sitting = engine, choose, seed, sitting
        self._people: dict[int, _Person] = {}
        self._in_flight: Counter[Q] = Counter()
        self.visits: dict[int, Visit[Q]] = {}
        self.unseen: list[tuple[Q | None, A]] = []
        """The answers that the engine has yet to get, each with the lease that it ended."""

    def _visit(self, person: int) -> Visit[Q]:
        self._people.setdefault(person, _Person(len(self._people) + 1))
        return self.visits.setdefault(person, Visit())

    def lease(self, person: int) -> Q | Pause:
        """Their next question. After `DONE` they have left, and would begin a new sitting."""
        visit, known = self._visit(person), self._people[person]
        while self._sitting.is_check_due(visit.answers, visit.skips, visit.checks):
            visit.checks += 1
            visit.answers += 1
        choice: Q | Pause = Pause.DONE
        if not self._sitting.is_over(visit.answers):
            turn = Turn(
                offers=(each for each in self._engine.offers() if each.question not in known.had),
                in_flight=self._in_flight,
                study_weights=self._engine.study_weights(),
                recent=visit.recent,
                seed=(self._seed, known.number, known.turns),
                may_skip=self._sitting.may_skip(visit.skips),
            )
            choice = self._choose(turn)
        if not isinstance(choice, Pause):
            visit.lease = choice
            self._in_flight[choice] += 1
        elif choice is Pause.DONE or not self._in_flight:
            del self.visits[person]
            return Pause.DONE
        return choice

    def take(self, person: int, answer: A | None) -> None:
        """End their lease, if they hold one, with an answer or else with a skip."""
        visit, known = self._visit(person), self._people[person]
        question, visit.lease = visit.lease, None
        known.turns += 1
        if question is not None:
            known.had.add(question)
            visit.recent.append(question)
        if answer is None:
            visit.skips += 1
            self.release(question)
        else:
            visit.answers += 1
            known.had.add(answer.question)
            self.unseen.append((question, answer))

    def leave(self, person: int) -> Q | None:
        """They walk away. Their question, if any, stays out until it is released."""
        return self.visits.pop(person).lease

    def release(self, question: Q | None) -> None:
        if question is not None:
            self._in_flight[question] -= 1
            if not self._in_flight[question]:
                del self._in_flight[question]

    def catch_up(self) -> None:
        for question, answer in self.unseen:
            self._engine.add(answer)
            self.release(question)
        self.unseen.clear()
