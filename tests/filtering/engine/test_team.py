"""A team's tallies, order and stop."""

from collections import Counter
from itertools import count
from unittest import TestCase

import numpy as np

from filtering.engine.team.screening import EVERYONE, STANDINGS, Standing, TeamDesign, TeamScreening
from filtering.engine.team.tally import Ballot, Choice, Outcome, Stage, Tally
from filtering.engine.text.reading import Reading

INCLUDE, MAYBE, EXCLUDE, NOT_RETRIEVED = Choice
ABSTRACT, FULL_TEXT = Stage


def tally(stage, *ballots, needed=2):
    found = Tally(stage, needed)
    for number, ballot in enumerate(ballots, 1):
        found.add(Ballot(*ballot)._replace(number=number))
    return found


def abstracts(size, relevant, rng):
    usual, telling = [f"word{n}" for n in range(300)], [f"sleep{n}" for n in range(15)]
    return [
        " ".join([*rng.choice(usual, 25), *rng.choice(telling, 5 * (item < relevant))])
        for item in range(size)
    ]


def screen_all(team, choice_of, people=(1, 2)):
    """In turns, until nobody has a record left. Gives the records in the order of the votes."""
    voted, numbers, is_busy = [], count(1), True
    had = {person: set() for person in people}
    while is_busy:
        is_busy = False
        for person in people:
            offered = (offer.question for offer in team.offers() if offer.question[1] is ABSTRACT)
            if (item := next((i for i, _ in offered if i not in had[person]), None)) is not None:
                team.add(item, ABSTRACT, Ballot(person, choice_of(item), number=next(numbers)))
                had[person].add(item)
                voted.append(item)
                is_busy = True
    return voted


def standings(team):
    return Counter(STANDINGS[code] for code in team.standings())


class TallyTests(TestCase):
    def test_what_two_votes_on_an_abstract_come_to(self):
        for first, second, outcome in (
            (INCLUDE, INCLUDE, Outcome.PASSED),
            (INCLUDE, MAYBE, Outcome.PASSED),
            (MAYBE, EXCLUDE, Outcome.CONFLICT),
            (EXCLUDE, INCLUDE, Outcome.CONFLICT),
            (EXCLUDE, EXCLUDE, Outcome.EXCLUDED),
        ):
            self.assertIs(tally(ABSTRACT, (1, first), (2, second)).outcome, outcome)

    def test_one_person_is_one_vote_however_often_they_change_it(self):
        found = tally(ABSTRACT, (1, INCLUDE), (1, EXCLUDE))
        self.assertEqual((found.outcome, found.wanted, found.is_blind), (Outcome.WAITING, 1, True))

    def test_no_majority_outvotes_a_colleague(self):
        votes = [(person, EXCLUDE) for person in range(5)] + [(9, INCLUDE)]
        self.assertIs(tally(ABSTRACT, *votes).outcome, Outcome.CONFLICT)

    def test_reasons_must_agree_only_on_a_full_text(self):
        votes = (1, EXCLUDE, "b"), (2, EXCLUDE, "a")
        self.assertEqual(tally(ABSTRACT, *votes).reason(["b", "a"]), "b")
        self.assertIs(tally(FULL_TEXT, *votes).outcome, Outcome.CONFLICT)

    def test_a_settlement_stands_until_someone_newly_takes_another_side(self):
        settled = (1, INCLUDE), (2, EXCLUDE), (3, EXCLUDE, "", True)
        for later, outcome in (
            ((1, MAYBE), Outcome.EXCLUDED),
            ((1, EXCLUDE), Outcome.EXCLUDED),
            ((4, EXCLUDE), Outcome.EXCLUDED),
            ((4, INCLUDE), Outcome.CONFLICT),
            ((2, INCLUDE), Outcome.PASSED),
        ):
            self.assertIs(tally(ABSTRACT, *settled, later).outcome, outcome, later)


class TeamTests(TestCase):
    def test_each_record_takes_two_votes(self):
        team = TeamScreening(TeamDesign(150))
        voted = screen_all(team, lambda item: INCLUDE if item < 20 else EXCLUDE, (1, 2, 3))
        self.assertEqual(set(Counter(voted).values()), {2})
        self.assertEqual(standings(team), {Standing.TO_ASSESS: 20, Standing.EXCLUDED: 130})

    def test_one_reviewer_is_checked_on_a_sample(self):
        team = TeamScreening(TeamDesign(400, checked_percent=20))
        twice = Counter(Counter(screen_all(team, lambda item: EXCLUDE)).values())[2]
        self.assertAlmostEqual(twice, 80, delta=20)
        self.assertEqual(standings(team), {Standing.EXCLUDED: 400})

    def test_the_pilot_goes_to_everyone_first(self):
        team = TeamScreening(TeamDesign(30, pilot=4, pilot_among=10, withdrawn=frozenset(range(5))))
        self.assertEqual(next(team.offers()).quota, EVERYONE)
        voted = screen_all(team, lambda item: EXCLUDE, (1, 2, 3))
        self.assertEqual(Counter(voted[:12]), dict.fromkeys(team.pilot, 3))
        self.assertLessEqual(set(team.pilot), set(range(5, 10)))

    def test_kappa_is_cohens_on_the_votes_given_blind(self):
        team, items = TeamScreening(TeamDesign(50)), iter(range(50))
        cells = {(INCLUDE, MAYBE): 20, (INCLUDE, EXCLUDE): 5, (EXCLUDE, INCLUDE): 10}
        for pair, times in {**cells, (EXCLUDE, EXCLUDE): 15}.items():
            for _, item in zip(range(times), items, strict=False):
                for person, choice in ((1, EXCLUDE), *enumerate(pair, 1), (2, pair[0])):
                    team.add(item, ABSTRACT, Ballot(person, choice))
        (found,) = team.agreements
        self.assertEqual(found[1:5], (1, 2, 50, 35))
        self.assertAlmostEqual(found.kappa, (0.7 - 0.5) / (1 - 0.5))

    def test_a_full_text_counts_only_while_its_abstract_passes(self):
        team = TeamScreening(TeamDesign(1, checked_percent=0, full_text_people=1))
        for stage, choice, standing in (
            (ABSTRACT, MAYBE, Standing.TO_ASSESS),
            (FULL_TEXT, NOT_RETRIEVED, Standing.NOT_RETRIEVED),
            (FULL_TEXT, INCLUDE, Standing.INCLUDED),
            (ABSTRACT, EXCLUDE, Standing.EXCLUDED),
            (ABSTRACT, INCLUDE, Standing.INCLUDED),
        ):
            team.add(0, stage, Ballot(1, choice))
            self.assertEqual(standings(team), {standing: 1})

    def test_likely_records_come_first_and_the_rest_is_set_aside(self):
        reading = Reading.of(abstracts(600, 60, np.random.default_rng(0)), ["sleep1"], 90)
        team = TeamScreening(TeamDesign(600, reading=reading))
        voted = screen_all(team, lambda item: INCLUDE if item < 60 else EXCLUDE)
        self.assertGreater(sum(item < 60 for item in voted[:200]), 110)
        self.assertEqual(standings(team)[Standing.TO_ASSESS], 60)
        self.assertGreater(standings(team)[Standing.UNREAD], 200)
        self.assertEqual(standings(team)[Standing.TO_SCREEN], 0)

    def test_the_stop_keeps_its_word_where_the_words_mislead(self):
        """A third of the relevant records read like any other."""
        found = []
        for seed in range(8):
            reading = Reading.of(abstracts(300, 40, np.random.default_rng(seed)), ["sleep1"], 80)
            team = TeamScreening(TeamDesign(300, seed, checked_percent=0, reading=reading))
            screen_all(team, lambda item: INCLUDE if item < 60 else EXCLUDE, (1,))
            found.append(standings(team)[Standing.TO_ASSESS])
            self.assertTrue(standings(team)[Standing.UNREAD])
        self.assertGreaterEqual(min(found), 0.8 * 60)
