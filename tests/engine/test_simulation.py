from collections import Counter
from itertools import count, cycle, islice
from typing import NamedTuple
from unittest import TestCase

from crowdsite.engine.asking import RECENT, Offer, Pause
from crowdsite.engine.simulation import Simulation
from crowdsite.engine.sitting import Sitting


class Reply(NamedTuple):
    person: int
    question: int


class Quotas:
    """Wants each question answered a fixed number of times."""

    def __init__(self, questions, quota):
        self.questions, self.quota, self.log, self.counts = questions, quota, [], Counter()

    def add(self, answer):
        self.log.append(answer)
        self.counts[answer.question] += 1

    def offers(self):
        for question in range(self.questions):
            if self.counts[question] < self.quota:
                yield Offer(question, question, self.quota - self.counts[question], 1.0)

    def study_weights(self):
        return [len(self.log)]


def first_with_room(turn):
    pause = Pause.DONE
    for offer in turn.offers:
        if turn.room(offer) > 0:
            return offer.question
        pause = Pause.WAIT
    return pause


class People:
    def __init__(self, visitors, skips=lambda person, question: False):
        self.visitors, self.skips = lambda: iter(visitors), skips

    def answer(self, person, question):
        return None if self.skips(person, question) else Reply(person, question)


def run(engine, crowd, choose=first_with_room, seed=0, **options):
    return list(Simulation(engine, choose, crowd, seed=seed, **options))


class SimulationTests(TestCase):
    def test_engine_gets_exactly_the_budget_in_the_order_given(self):
        for concurrency in (1, 7):
            engine = Quotas(100, 5)
            answers = run(engine, People(count()), budget=45, concurrency=concurrency)
            self.assertEqual(len(answers), 45)
            self.assertEqual(engine.log, answers)

    def test_checks_take_their_places_in_a_sitting(self):
        answers = run(Quotas(10, 5), People(count()), sitting=Sitting(6, checks=2), budget=9)
        self.assertEqual(Counter(answer.person for answer in answers), {0: 4, 1: 4, 2: 1})

    def test_people_answer_one_sitting_after_another(self):
        answers = run(Quotas(10, 5), People(count()), sitting=Sitting(3), budget=7)
        self.assertEqual([each.person for each in answers], [0, 0, 0, 1, 1, 1, 2])

    def test_nobody_gets_a_question_twice_and_the_run_ends_when_all_have_had_all(self):
        for concurrency in (1, 2, 25):
            answers = run(
                Quotas(4, 9), People(cycle(range(3))), sitting=Sitting(2), concurrency=concurrency
            )
            self.assertCountEqual(answers, [(p, q) for p in range(3) for q in range(4)])

    def test_simultaneous_crowd_fills_every_quota_and_no_more(self):
        for seed in range(10):
            engine = Quotas(30, 5)
            run(engine, People(count()), seed=seed, sitting=Sitting(4), concurrency=25)
            self.assertEqual(engine.counts, dict.fromkeys(range(30), 5))

    def test_alone_the_engine_has_seen_every_answer_and_together_it_trails(self):
        for concurrency, expected in ((1, set(range(50))), (10, {0, 10, 20, 30, 40})):
            seen = set()

            def choose(turn, seen=seen):
                seen.add(turn.study_weights[0])
                return first_with_room(turn)

            run(Quotas(100, 5), People(count()), choose, budget=50, concurrency=concurrency)
            self.assertEqual(seen, expected)

    def test_about_a_tenth_of_simultaneous_leases_are_abandoned(self):
        leases = []

        def choose(turn):
            leases.append(first_with_room(turn))
            return leases[-1]

        run(Quotas(30, 10**6), People(count()), choose, budget=2000, concurrency=10)
        self.assertAlmostEqual(1 - 2000 / len(leases), 0.1, delta=0.02)

    def test_skip_costs_nothing_and_goes_to_someone_else(self):
        crowd = People(count(), skips=lambda person, question: person == 0 and question == 0)
        self.assertEqual(run(Quotas(2, 1), crowd, sitting=Sitting(5)), [(0, 1), (1, 0)])

    def test_run_ends_when_everyone_skips_or_nobody_comes(self):
        self.assertEqual(run(Quotas(2, 1), People(count(), lambda *_: True), concurrency=3), [])
        self.assertEqual(run(Quotas(2, 1), People([])), [])

    def test_seed_fixes_the_run(self):
        def answers(seed):
            return run(Quotas(30, 5), People(count()), seed=seed, concurrency=5)

        self.assertEqual(answers(1), answers(1))
        self.assertNotEqual(answers(1), answers(2))

    def test_chooser_sees_the_sitting_and_counts_turns_across_visits(self):
        turns = []

        def choose(turn):
            turns.append((turn.seed, list(turn.recent)))
            return first_with_room(turn)

        run(
            Quotas(99, 1),
            People(islice(cycle([8]), 2)),
            choose,
            seed=3,
            sitting=Sitting(RECENT + 2),
        )
        self.assertEqual(turns[RECENT + 1], ((3, 1, RECENT + 1), list(range(1, RECENT + 1))))
        self.assertEqual(turns[RECENT + 2], ((3, 1, RECENT + 2), []))
