"""An analysis that has gone back in the log equals, bit for bit, one that was never further."""

import random
from itertools import count
from unittest import TestCase

from crowdsite.analysis import fold
from filtering.analysis import fold as filtering
from filtering.analysis import values as filtering_values
from filtering.engine.text.terms import terms_of
from mining.analysis import fold as mining
from mining.analysis import values as mining_values
from mining.engine.design import CONFIDENCES, FREQUENCIES

ITEMS, TERMS = 60, 7


def state(analysis):
    results = analysis.results()
    arrays = {
        name: each.tobytes() for name, each in {**results.columns, **results.set_aside}.items()
    }
    return (
        list(analysis.offers()),
        list(analysis.study_weights()),
        results.summary,
        results.people,
        arrays,
    )


def toggled(values, value):
    return sorted(set(values) ^ {value})


class Screening:
    def __init__(self, use_text):
        self.settings = filtering_values.Settings(
            sureness="quick",
            rejection_is_worse=False,
            strategy="bayes",
            use_text=use_text,
            find_percent=80,
        )
        self.decisions = filtering_values.Decisions(
            items=ITEMS,
            criteria=[
                {"number": 1, "wanted": "yes", "text": "w1"},
                {"number": 2, "wanted": "no", "version": 2},
            ],
            known=[(1, 1, "yes"), (2, 2, "yes")],
            duplicates=[(4, 3)],
            removed=[5],
        )

    def analysis(self):
        terms = [terms_of(f"w{n % 3} v{n % 7}") for n in range(1, ITEMS + 1)]
        return filtering.FilteringAnalysis(self.settings, self.decisions, terms)

    def entry(self, rng, person, number):
        item, criterion = rng.randint(1, rng.choice([6, ITEMS])), rng.randint(1, 2)
        version = criterion if rng.random() < 0.9 else 1
        value = rng.choice([3, 2, 0, 1, -1]) * (1 if item % 3 == 1 else -1)
        return filtering.Entry(person, item, criterion, version, value, number)

    def decide(self, rng):
        item, old = rng.randint(6, 20), self.decisions
        if rng.random() < 0.3:
            return {"must_read": toggled(old.must_read, item)}
        others = [each for each in old.overrides if each[0] != item]
        decided = (item, rng.choice([filtering.State.KEPT, filtering.State.REJECTED]), "why")
        return {"overrides": [*others, decided] if others == old.overrides else others}


class Habits:
    def __init__(self):
        self.settings = mining_values.Settings(
            support=0.05, confidence=0.3, max_size=3, screen=True, strategy="pooled"
        )
        terms = [
            {"id": id_, "text": f"t{id_}", "merged_into": None, "role": "either"}
            | {"status": "approved" if id_ % 9 else "waiting", "starting": id_ <= TERMS}
            for id_ in range(1, 200)
        ]
        self.decisions = mining_values.Decisions(
            rules=["[1]>[2]"],
            hypotheses=[{"key": "[1]>[2]", "listed": "after launch", "people": 9}],
            terms=terms,
        )
        self.newest = TERMS + 1

    def analysis(self):
        return mining.MiningAnalysis(self.settings, self.decisions)

    def entry(self, rng, person, number):
        self.newest = TERMS + 1 + number // 10
        *condition, outcome = rng.sample([1, 2, 3, 4, self.newest], rng.choice([2, 2, 3]))
        frequency = rng.choice(FREQUENCIES[::2])
        said = (frequency, rng.choice(CONFIDENCES) if frequency else None, rng.random() < 0.2)
        return mining.Entry(
            person,
            (tuple(sorted(condition)), (outcome,)),
            *said,
            number,
            (None, "a", "b")[person % 3],
        )

    def decide(self, rng):
        if rng.random() < 0.2:
            return {"trusted": toggled(self.decisions.trusted, rng.randint(0, 3))}
        status = rng.choice(["approved", "rejected", "merged"])
        change = {"status": status, "merged_into": 2 if status == "merged" else None}
        terms = self.decisions.terms
        return {"terms": [each | change if each["id"] == self.newest else each for each in terms]}


class GoingBack(TestCase):
    def check(self, study, steps):
        rng, numbers, log, analysis = random.Random(1), count(1), [], study.analysis()
        for _ in range(steps):
            fresh = [next(numbers) for _ in range(rng.randint(4, 24))]
            log += (added := [study.entry(rng, n // 12 + rng.randint(0, 1), n) for n in fresh])
            fold(analysis, added)
            if rng.random() < 0.7:
                list(analysis.offers())  # So that there is a fit to outdate.
            person = log[-1].person
            left_out = {"left_out": toggled(study.decisions.left_out, person)}
            change = rng.choice([{}, left_out, study.decide(rng), study.decide(rng)])
            study.decisions = study.decisions.model_copy(update=change)
            undone = rng.randrange(max(len(log) - 8, 1), len(log))
            if not (kept := analysis.unaffected(study.decisions, log[:undone])):
                self.assertLess(len(log), 30)
                analysis = study.analysis()
            else:
                for entry in reversed(log[kept:]):
                    analysis.take_back(entry)
                analysis.adopt(study.decisions)
            del log[undone]
            fold(analysis, log[kept:])
            self.assertEqual(state(analysis), state(fold(study.analysis(), log)))

    def test_a_screening(self):
        self.check(Screening(use_text=False), 40)

    def test_a_screening_that_reads_the_items(self):
        self.check(Screening(use_text=True), 25)

    def test_habits(self):
        self.check(Habits(), 16)

    def test_what_changes_the_fit_takes_a_new_analysis(self):
        study, rng = Screening(use_text=False), random.Random(1)
        log = [study.entry(rng, 1, number) for number in range(1, 9)]
        analysis = fold(study.analysis(), log)
        on_known = [(1, filtering.State.KEPT, "why")]
        for change in ({"known": []}, {"team": 2}, {"removed": []}, {"overrides": on_known}):
            self.assertEqual(analysis.unaffected(study.decisions.model_copy(update=change), log), 0)
