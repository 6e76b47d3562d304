"""Whole studies that read their items, against a planted crowd."""

from dataclasses import replace
from functools import cache
from itertools import islice
from unittest import TestCase

from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.simulation.planted import PlantedCrowd, plant, planted_texts
from filtering.engine.simulation.rehearsal import Assumptions, Telling, rehearse
from filtering.engine.simulation.runs import run_planted
from filtering.engine.text.reading import Reading
from filtering.engine.votes import Pair, Vote
from tests.filtering.engine.voting import cast, findings_after, rebuilt, verdict

ITEMS = 400
TRUTH = plant(ITEMS, (0.25, 0.5), seed=1)


@cache
def study(separation, percent=90, concurrency=1):
    reading = None
    if separation is not None:
        reading = Reading.of(*planted_texts(TRUTH, separation), percent)
    design = Design("bayes", ITEMS, 2, seed=1, reading=reading)
    return run_planted(design, PlantedCrowd(TRUTH, 1, 30, 0.2), concurrency=concurrency)


def head(engine):
    return list(islice(engine.offers(), 200))


class GuidedTests(TestCase):
    def test_telling_words_save_votes_and_bring_the_finds_early(self):
        guided, plain = study(3), study(None)
        self.assertLess(len(guided.votes), 0.6 * len(plain.votes))
        self.assertGreater(guided.summary().score.f, 0.93)
        early = {vote.pair.item for vote in guided.votes[: len(guided.votes) // 2]}
        self.assertGreater(len(early & guided.passing), 0.85 * len(guided.passing))
        self.assertLess(len(early), ITEMS / 2)

    def test_useless_words_change_next_to_nothing(self):
        useless, plain = study(0), study(None)
        self.assertLess(len(useless.votes), 1.1 * len(plain.votes))
        self.assertGreaterEqual(useless.summary().score.f, plain.summary().score.f - 0.01)
        self.assertGreaterEqual(min(sum(each.votes) for each in useless.findings.items), 2)

    def test_exactly_the_unread_items_are_set_aside(self):
        for run in (study(3), study(3, concurrency=10)):
            unread = set(range(ITEMS)) - {vote.pair.item for vote in run.votes}
            self.assertGreater(len(unread), 50)
            self.assertEqual(set(run.summary().set_aside), unread)
            self.assertFalse(unread & set(run.summary().kept))

    def test_asked_to_read_every_item_it_takes_them_up_again(self):
        run = study(3)
        design = replace(run.design, reading=replace(run.design.reading, percent=100))
        engine = rebuilt(design, run.votes)
        asked = {offer.question.item for offer in engine.offers()}
        self.assertEqual(asked, set(run.summary().set_aside))

    def test_a_rebuild_equals_an_engine_that_was_asked_all_along(self):
        run = study(3, concurrency=10)
        live = rebuilt(run.design, [])
        for position, vote in enumerate(run.votes, 1):
            live.add(vote)
            offers = head(live) if position % 7 == 0 else None
            if position % 140 == 0:
                fresh = rebuilt(run.design, run.votes[:position])
                self.assertEqual(offers, head(fresh))
                self.assertEqual(live.findings().items, fresh.findings().items)
        self.assertEqual(run.findings.items, findings_after(run.design, run.votes).items)

    def test_the_words_never_outvote_the_voters(self):
        run = study(3)
        item = min(run.summary().set_aside, key=lambda each: run.findings.items[each].probability)
        engine = cast(rebuilt(run.design, run.votes), item, 0, [3])
        self.assertEqual(verdict(engine, item).state, State.PENDING)
        cast(cast(engine, item, 0, [3] * 4), item, 1, [3] * 5)
        self.assertEqual(verdict(engine, item).state, State.KEPT)

    def test_one_no_rejects_an_unlikely_item_unless_someone_has_said_yes(self):
        run = study(3)
        item = run.summary().set_aside[0]
        for votes, state in (
            ([-3], State.REJECTED),
            ([3, -3], State.PENDING),
            ([0], State.PENDING),
        ):
            engine = cast(rebuilt(run.design, run.votes), item, 0, votes)
            self.assertEqual(verdict(engine, item).state, state, votes)

    def test_a_find_that_a_researcher_makes_in_the_sample_takes_the_claim_back(self):
        run = study(3)
        last = run.votes[-30].pair.item
        for changes in (
            {"settled": frozenset([last]), "reading": replace(run.design.reading, kept={last})},
            {"known": {Pair(last, 0): True, Pair(last, 1): True}},
        ):
            findings = findings_after(replace(run.design, **changes), run.votes)
            self.assertFalse(findings.text.progress.stop.passed)

    def test_an_item_whose_only_vote_is_void_is_read_again(self):
        run = study(3)
        engine, item = rebuilt(run.design, run.votes), run.summary().set_aside[0]
        engine.void(item)
        self.assertEqual({offer.question.item for offer in engine.offers()}, {item})
        engine.add(Vote(99, Pair(item, 0), -3))
        self.assertEqual(head(engine), [])

    def test_a_rehearsal_counts_on_the_words_as_far_as_it_is_told_to(self):
        design, assumed = Design("bayes", 150, 1), Assumptions(words=Telling.MUCH)
        plain = rehearse(design, replace(assumed, words=None), size=1500)
        guided = rehearse(design, assumed, size=1000)
        self.assertLess(guided.own.votes.mean, 0.8 * plain.own.votes.mean)
