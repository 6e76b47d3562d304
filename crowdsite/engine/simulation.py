"""The loop that puts an engine's questions to a simulated crowd, as the site does to people."""

from collections import deque
from collections.abc import Hashable, Iterator
from typing import Generic, Protocol, TypeVar

from crowdsite.engine.asking import Chooser, Engine, Pause, Q
from crowdsite.engine.desk import A, Answer, Desk
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import ONE_QUESTION, Sitting

ABANDONED_SHARE = 0.1
"""In a simultaneous crowd, the share of leases whose holder leaves without answering."""
LEASE_ROUNDS = 10
"""An abandoned lease blocks its place while everyone else answers about this many questions."""
PATIENCE = 1000
"""After this many visitors in a row who give no answer, the crowd has nothing more to say."""

A_co = TypeVar("A_co", bound=Answer, covariant=True)
Q_contra = TypeVar("Q_contra", bound=Hashable, contravariant=True)


class Crowd(Protocol[Q_contra, A_co]):
    def visitors(self) -> Iterator[int]:
        """Who comes for each sitting. A person may come again."""

    def answer(self, person: int, question: Q_contra) -> A_co | None:
        """This person's answer, or None for a skip."""


class Simulation(Generic[Q, A]):
    """One run. Iterate over it to get the answers, in the log's order.

    With `concurrency` 1, the engine has seen every answer before the next question, as both papers
    assume. With more, that many people hold leases at once, the engine gets their answers in
    batches of that size, and some leases are abandoned. The budget does not count attention checks.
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
        self._engine, self._crowd, self._concurrency = engine, crowd, concurrency
        self._desk = Desk(engine, choose, seed, sitting)
        self._budget = float("inf") if budget is None else budget
        self._rng = generator(seed, "simulation")
        self._visitors = crowd.visitors()
        self._abandoned: deque[tuple[int, Q | None]] = deque()
        self._answers = 0
        self._fruitless_visits = 0

    def __iter__(self) -> Iterator[A]:
        desk = self._desk
        while self._answers < self._budget:
            self._hand_out()
            leases = [(who, v.lease) for who, v in desk.visits.items() if v.lease is not None]
            if leases:
                pick = self._rng.integers(len(leases)) if len(leases) > 1 else 0
                if (answer := self._end_lease(*leases[pick])) is not None:
                    yield answer
            elif desk.unseen:
                desk.catch_up()
            elif self._abandoned:
                desk.release(self._abandoned.popleft()[1])
            else:
                break
        desk.catch_up()

    def _hand_out(self) -> None:
        """Give a lease to those who wait for one, and let newcomers take the free places."""
        desk = self._desk
        while self._abandoned and self._abandoned[0][0] <= self._answers:
            desk.release(self._abandoned.popleft()[1])
        for waiting in [who for who, visit in desk.visits.items() if visit.lease is None]:
            desk.lease(waiting)
        while len(desk.visits) < self._concurrency and self._fruitless_visits < PATIENCE:
            person = next(self._visitors, None)
            if person is None:
                return
            self._fruitless_visits += 1
            if person in desk.visits:
                return
            if isinstance(desk.lease(person), Pause) and next(self._engine.offers(), None) is None:
                return

    def _end_lease(self, person: int, question: Q) -> A | None:
        """With an answer, with a skip, or by walking away."""
        if self._concurrency > 1 and self._rng.random() < ABANDONED_SHARE:
            expiry = self._answers + LEASE_ROUNDS * self._concurrency
            self._abandoned.append((expiry, self._desk.leave(person)))
            return None
        answer = self._crowd.answer(person, question)
        self._desk.take(person, answer)
        if answer is not None:
            self._answers += 1
            self._fruitless_visits = 0
            if len(self._desk.unseen) >= self._concurrency:
                self._desk.catch_up()
        return answer
