"""The loop that puts an engine's questions to a simulated crowd, as the site does to people."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from crowdsite.engine.asking import RECENT, Chooser, Engine, Pause, Q, Turn
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import ONE_QUESTION, Sitting

ABANDONED_SHARE = 0.1
"""In a simultaneous crowd, the share of leases whose holder leaves without answering."""
LEASE_ROUNDS = 10
"""An abandoned lease blocks its place while everyone else answers about this many questions."""
PATIENCE = 1000
"""After this many visitors in a row who give no answer, the crowd has nothing more to say."""


class Answer(Protocol):
    @property
    def person(self) -> int: ...

    @property
    def question(self) -> Hashable:
        """What the answer is about, which its author is then never asked."""


A = TypeVar("A", bound=Answer)
A_co = TypeVar("A_co", bound=Answer, covariant=True)
Q_contra = TypeVar("Q_contra", bound=Hashable, contravariant=True)


class Crowd(Protocol[Q_contra, A_co]):
    def visitors(self) -> Iterator[int]:
        """Who comes for each sitting. A person may come again."""

    def answer(self, person: int, question: Q_contra) -> A_co | None:
        """This person's answer, or None for a skip."""


@dataclass
class _Person:
    number: int
    turns: int = 0
    had: set[Hashable] = field(default_factory=set)


@dataclass(eq=False)
class _Visit(Generic[Q]):
    person: int
    answers: int = 0
    """With the checks among them."""
    skips: int = 0
    checks: int = 0
    recent: deque[Q] = field(default_factory=lambda: deque(maxlen=RECENT))
    lease: Q | None = None


class Simulation(Generic[Q, A]):
    """One run. Iterate over it to get the answers, in the log's order.

    With `concurrency` 1, the engine has seen every answer before the next question, as both papers
    assume. With more, that many people hold leases at once, the engine gets their answers in
    batches of that size, and some leases are abandoned. Simulated people pass every attention
    check, and the budget counts only their other answers.
    """

    def __init__(
        self,
        engine: Engine[Q, A],
        choose: Chooser[Q],
        crowd: Crowd[Q, A],
        *,
        seed: int,
        sitting: Sitting = ONE_QUESTION,
        budget: int | None = None,
        concurrency: int = 1,
    ) -> None:
        self._engine, self._choose, self._crowd = engine, choose, crowd
        self._seed, self._policy, self._concurrency = seed, sitting, concurrency
        self._budget = float("inf") if budget is None else budget
        self._rng = generator(seed, "simulation")
        self._visitors = crowd.visitors()
        self._people: dict[int, _Person] = {}
        self._present: list[_Visit[Q]] = []
        self._in_flight: Counter[Q] = Counter()
        self._unseen: list[tuple[Q, A]] = []
        self._abandoned: deque[tuple[int, Q]] = deque()
        self._answers = 0
        self._fruitless_visits = 0

    def __iter__(self) -> Iterator[A]:
        while self._answers < self._budget:
            self._hand_out()
            if holders := [each for each in self._present if each.lease is not None]:
                pick = self._rng.integers(len(holders)) if len(holders) > 1 else 0
                if (answer := self._end_lease(holders[pick])) is not None:
                    yield answer
            elif self._unseen:
                self._recompute()
            elif self._abandoned:
                self._release(self._abandoned.popleft()[1])
            else:
                break
        self._recompute()

    def _hand_out(self) -> None:
        """Give a lease to those who wait for one, and let newcomers take the free places."""
        while self._abandoned and self._abandoned[0][0] <= self._answers:
            self._release(self._abandoned.popleft()[1])
        for visit in [each for each in self._present if each.lease is None]:
            self._ask(visit)
        while len(self._present) < self._concurrency and self._fruitless_visits < PATIENCE:
            person = next(self._visitors, None)
            if person is None:
                return
            self._fruitless_visits += 1
            if any(each.person == person for each in self._present):
                return
            self._people.setdefault(person, _Person(len(self._people) + 1))
            newcomer: _Visit[Q] = _Visit(person)
            self._present.append(newcomer)
            self._ask(newcomer)
            if newcomer.lease is None and next(self._engine.offers(), None) is None:
                return

    def _ask(self, visit: _Visit[Q]) -> None:
        person = self._people[visit.person]
        while self._policy.is_check_due(visit.answers, visit.skips, visit.checks):
            visit.checks += 1
            visit.answers += 1
        if self._policy.is_over(visit.answers):
            self._present.remove(visit)
            return
        choice = self._choose(
            Turn(
                offers=(each for each in self._engine.offers() if each.question not in person.had),
                in_flight=self._in_flight,
                study_weights=self._engine.study_weights(),
                recent=visit.recent,
                seed=(self._seed, person.number, person.turns),
                may_skip=self._policy.may_skip(visit.skips),
            )
        )
        if not isinstance(choice, Pause):
            visit.lease = choice
            self._in_flight[choice] += 1
        elif choice is Pause.DONE or not self._in_flight:
            self._present.remove(visit)

    def _end_lease(self, visit: _Visit[Q]) -> A | None:
        """End a lease: with an answer, with a skip, or by walking away."""
        question, visit.lease = visit.lease, None
        assert question is not None
        if self._concurrency > 1 and self._rng.random() < ABANDONED_SHARE:
            self._abandoned.append((self._answers + LEASE_ROUNDS * self._concurrency, question))
            self._present.remove(visit)
            return None
        person = self._people[visit.person]
        person.turns += 1
        person.had.add(question)
        visit.recent.append(question)
        answer = self._crowd.answer(visit.person, question)
        if answer is None:
            visit.skips += 1
            self._release(question)
            return None
        person.had.add(answer.question)
        self._answers += 1
        self._fruitless_visits = 0
        self._unseen.append((question, answer))
        if len(self._unseen) >= self._concurrency:
            self._recompute()
        visit.answers += 1
        return answer

    def _recompute(self) -> None:
        for question, answer in self._unseen:
            self._engine.add(answer)
            self._release(question)
        self._unseen.clear()

    def _release(self, question: Q) -> None:
        self._in_flight[question] -= 1
        if not self._in_flight[question]:
            del self._in_flight[question]
