"""Reading a mining study's results."""

from itertools import permutations
from unittest import TestCase

import numpy as np

from crowdsite.phrasing import chance
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.participants import erasure
from crowdsite.studies.results.recomputing import stored_results
from mining.analysis import table
from mining.analysis.vocabulary import Vocabulary
from mining.engine.findings import Estimate, Findings, Mean
from mining.engine.rules import Rule, RuleAnswer
from mining.results import trials
from mining.results.rule_lists import RuleList
from mining.simulation import demo
from tests.site import Person, Researcher, SiteTest, link_of, mining_study

COMMON = Rule.of(["pay $5 or $6"], ["drink <tea>"])
RARE = Rule.of(["run"], ["sing"])


def answered_study(people):
    """Everyone follows one rule, and nobody ever meets the other's condition."""
    rules = [{"if": list(rule.condition), "then": list(rule.outcome)} for rule in (COMMON, RARE)]
    study = mining_study(terms=[], rules=rules, mining={"screen": False})
    Study.objects.update(simulated=True)
    study.refresh_from_db()
    reports = [
        RuleAnswer(n, COMMON, (2.5 / 7, 5 / 7)[n % 2], (0.5, 0.75, 0.9)[n % 3])
        for n in range(people)
    ]
    reports += [RuleAnswer(n, RARE, 0.0, None) for n in range(people)]
    demo.store(study, reports, {n: n + 1 for n in range(people)})
    return study


class Dashboard(SiteTest):
    def section(self, researcher, state):
        return researcher.page.find(rf'data-state="{state}">(.*?)</section>') or ""

    def test_nothing_is_significant_before_ten_people(self):
        self.assertEqual(self.summary(answered_study(9))["significant"], 0)

    def test_a_rules_page_says_why_a_likely_rule_is_only_promising(self):
        researcher = Researcher(answered_study(9)).open("findings")
        researcher.visit(researcher.page.find(r'href="([^"]*/rules/[^"]*)"'))
        self.assertIn("before 1 more person has answered", researcher.page.text)

    def test_a_rule_that_nobody_was_asked_is_promising_or_unlikely_and_says_what_it_rests_on(self):
        researcher = Researcher(answered_study(60)).open("findings")
        promising = self.section(researcher, "promising")
        self.assertIn("Rests on 0 direct answers, and on 60 people’s", promising)
        self.assertNotIn("&gt;99%", promising)
        states = {row["state"] for row in researcher.table("results.csv") if row["people"] == "0"}
        self.assertLessEqual(states, {"promising", "undecided", "unlikely"})

    def test_the_dashboard_and_the_report_say_how_well_the_model_predicted(self):
        study = mining_study(terms=list("abcd"), mining={"screen": False})
        Study.objects.update(simulated=True)
        study.refresh_from_db()
        reports = [
            RuleAnswer(n, Rule.of(first, second), 1 / 7, (0.25, 0.5, 0.75)[n % 3])
            for first, second in permutations("abcd", 2)
            for n in range(6)
        ]
        demo.store(study, reports, {n: n + 1 for n in range(6)})
        researcher = Researcher(study).open("findings")
        sentence = r"Predicting each of 12 rules without its own answers, .* by \d points .* 100%"
        self.assertRegex(researcher.page.text, sentence)
        self.assertRegex(researcher.download("report.html").decode(), sentence)

    def test_outsiders_learn_that_own_answers_disagree_but_not_what_one_person_said(self):
        study = mining_study(terms=list("ab"), mining={"screen": False})
        Study.objects.update(simulated=True)
        study.refresh_from_db()
        asked, reverse = Rule.of("a", "b"), Rule.of("b", "a")
        reports = [RuleAnswer(n, reverse, 5 / 7, (0.75, 0.9)[n % 2]) for n in range(40)]
        reports += [RuleAnswer(n, asked, 0.0, None) for n in range(40, 44)]
        reports += [RuleAnswer(44, asked, 1.0, 0.5)]
        demo.store(study, reports, {n: n + 1 for n in range(45)})
        owner = Researcher(study).post("share").open("findings")
        self.assertIn("give a support of 10% and a confidence of 50%", owner.page.text)
        shared = Person().visit(link_of(study, Link.Purpose.RESULTS)).page
        self.assertIn("When I a, I b Its own answers average outside an interval", shared.text)
        self.assertNotRegex(shared.text, "support of 10%|confidence of 50%")

    def test_a_mean_that_shows_as_the_end_of_its_interval_is_no_disagreement(self):
        study = answered_study(5)
        columns = dict(stored_results(study).columns)
        for own, outside in ((0.109, {}), (0.104, {"support": 0.104})):
            for name, value in (("support_low", 0.11), ("own_support", own)):
                columns[name] = np.full_like(columns[name], value)
            self.assertEqual(RuleList(study, columns).one(0)["outside"], outside)

    def test_rules_are_listed_under_their_states_and_can_be_searched(self):
        researcher = Researcher(answered_study(60)).open("findings")
        self.assertIn("pay $5 or $6", self.section(researcher, "significant"))
        self.assertIn("drink &lt;tea&gt;", researcher.page.source)
        researcher.open("findings", query="?q=SING+run&state=not+significant&sort=-people&page=9")
        self.assertIn("When I run, I sing", researcher.page.text)
        self.assertNotIn("tea", self.section(researcher, "not significant"))

    def test_other_thresholds_can_be_tried_without_changing_the_study(self):
        study = answered_study(20)
        viewer = Researcher(study, Role.VIEWER)
        viewer.open("mining:thresholds", query="?support=0.03&confidence=0.95")
        self.assertNotIn("significant rule", viewer.page.text)
        self.assertFalse(study.jobs.exists())
        self.assertIn("0 significant rules", viewer.submit("support", confidence=0.95).page.text)
        self.assertIn("after 40 answers", viewer.page.text)
        self.assertIn("When I run", viewer.visit(viewer.address + "&q=run").page.text)
        self.assertGreater(self.summary(study)["significant"], 0)

    def test_only_a_few_trials_are_kept_and_none_outlives_an_erasure(self):
        study = answered_study(3)
        for percent in range(10, 17):
            trials.start(study, 0.03, percent / 100)
        self.assertEqual(study.jobs.filter(state="done").count(), trials.KEPT_TRIALS)
        self.assertIsNone(trials.latest(study, 0.03, 0.1))
        erasure.erase(study.participants.first(), by="")
        self.assertFalse(study.jobs.exists())

    def test_a_rule_has_a_page_and_each_figure_downloads(self):
        researcher = Researcher(answered_study(20)).open("findings", query="?sort=-people")
        researcher.visit(researcher.page.find(r'href="([^"]*/rules/[^"]*)"'))
        self.assertIn("20 answered about it", researcher.page.text)
        self.assertNotIn("too early", researcher.page.text)
        figures = [
            researcher.address + "answers",
            *(researcher.url("pictures") + name for name in ("rules", "network", "progress")),
        ]
        for figure in figures:
            self.assertTrue(researcher.client.get(figure + ".png").content.startswith(b"\x89PNG"))
            self.assertIn(
                "attachment", researcher.client.get(figure + ".svg?download")["Content-Disposition"]
            )
        self.assertIn("pay $5 or $6", researcher.client.get(figures[2] + ".svg").text)


class Table(TestCase):
    def folded(self, *rules):
        terms = [
            {"id": n, "text": t, "status": "approved", "merged_into": None}
            for n, t in enumerate("abcd", 1)
        ]
        estimates = [
            Estimate(
                Rule.of(*sides.split(">")),
                0.99,
                Mean(0.2, 0.1, 0.3),
                Mean(c, c - 0.05, c + 0.05),
                9,
                0,
                1,
                0.5,
            )
            for sides, c in rules
        ]
        return table.columns(Findings(estimates, 10), Vocabulary(terms))["folds_under"].tolist()

    def test_a_longer_condition_folds_unless_it_raises_the_confidence(self):
        self.assertEqual(self.folded(("a>b", 0.6), ("ac>b", 0.62), ("ad>b", 0.8)), [-1, 0, -1])

    def test_outcomes_fold_unless_they_go_together(self):
        singles = [("a>b", 0.7), ("a>c", 0.7), ("a>d", 0.7)]
        self.assertEqual(self.folded(*singles, ("a>bc", 0.5), ("a>bd", 0.7))[3:], [0, -1])

    def test_an_interval_that_leaves_out_the_rules_own_mean_says_why(self):
        means = Mean(0.2, 0.1, 0.3), Mean(0.5, 0.4, 0.6)
        estimates = [
            Estimate(Rule.of("a", outcome), 0.95, *means, 6, 0, 1, 0.5, 0.2, own)
            for outcome, own in (("b", 0.55), ("c", 0.75), ("d", None))
        ]
        vocabulary = Vocabulary.of_texts("abcd")
        rows = table.rows(table.columns(Findings(estimates, 10), vocabulary), vocabulary.texts)
        within, outside, unknown = (row["note"] for row in rows)
        self.assertEqual((within, unknown), (None, None))
        self.assertIn("the 6 people asked this very rule would give a confidence of 75%", outside)

    def test_a_shown_probability_never_contradicts_its_state(self):
        self.assertEqual(
            [chance(p) for p in (0.8996, 0.9, 0.1004, 0.1, 1.0)],
            ["89%", "90%", "11%", "10%", ">99%"],
        )
