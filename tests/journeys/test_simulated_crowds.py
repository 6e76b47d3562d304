"""Whole studies, answered through the pages by simulated respondents."""

from crowdsite.engine.scores import Score
from crowdsite.engine.sitting import Sitting
from filtering import inputs as filtering_log
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted
from filtering.engine.strategies import STRATEGIES as FILTERING_STRATEGIES
from mining import inputs as mining_log
from mining.engine.rules import Rule
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.synthetic import planted
from mining.engine.simulation.trials import run_trial
from mining.engine.strategies import DEFAULT_STRATEGY
from tests.journeys.crowds import report_through_pages, vote_through_pages
from tests.site import TERMS, Researcher, SiteTest, filtering_study, mining_study

PLANTED = [Rule.of(["feel tired"], ["drink coffee"]), Rule.of(["have a headache"], ["drink tea"])]


class Mining(SiteTest):
    def run_both_ways(self, strategy, people):
        study = mining_study(questions=10, mining={"strategy": strategy, "confidence": 0.4})
        design = mining_log.study_design(study)
        population = planted(design, TERMS, PLANTED, persons=100, seed=1)
        report_through_pages(study, design, DropdownCrowd(population, design, 2), people)
        truth = DropdownCrowd(population, design, 2).census.true_rules(design)
        in_memory = run_trial(
            design,
            DropdownCrowd(population, design, 2),
            truth,
            budget=study.answers.count(),
            sitting=Sitting(10),
        )
        on_site = {
            Rule.of(
                *(
                    [row[f"{side}_{n}"] for n in "123" if row[f"{side}_{n}"]]
                    for side in ("if", "then")
                )
            ): row
            for row in Researcher(study).table("results.csv")
        }
        self.assertEqual(
            {rule: float(row["probability"]) for rule, row in on_site.items()},
            {each.rule: round(each.probability, 6) for each in in_memory.findings.estimates},
        )
        self.assert_equals_rebuild(study)
        return {rule for rule, row in on_site.items() if row["state"] == "significant"}, truth

    def test_planted_rules_are_recovered_just_as_in_memory(self):
        significant, truth = self.run_both_ways(DEFAULT_STRATEGY, people=30)
        self.assertLessEqual(set(PLANTED), significant)
        self.assertGreaterEqual(Score.of(significant, truth).precision, 0.8)

    def test_the_papers_strategies_give_the_same_results_as_in_memory(self):
        for strategy in ("crowdminer", "greedy", "random"):
            with self.subTest(strategy):
                self.run_both_ways(strategy, people=5)


class Filtering(SiteTest):
    def test_planted_items_are_recovered_just_as_in_memory(self):
        criteria = ["Is it one?", {"text": "Is it two?", "wanted": "no"}]
        truth = plant(10, [0.6, 0.6], seed=3)
        for strategy in FILTERING_STRATEGIES:
            with self.subTest(strategy):
                study = filtering_study(
                    items=10, criteria=criteria, filtering={"strategy": strategy}
                )
                crowd = PlantedCrowd(truth, seed=1, difficulty=0.1)
                vote_through_pages(study, crowd)
                in_memory = run_planted(
                    filtering_log.study_design(study), crowd, sitting=Sitting(20)
                )
                rows = Researcher(study).table("results.csv")
                self.assertEqual(
                    [(row["decision"], int(row["votes_1"]), int(row["votes_2"])) for row in rows],
                    [(each.state, *each.votes) for each in in_memory.findings.items],
                )
                kept = {int(row["item"]) - 1 for row in rows if row["decision"] == "kept"}
                if strategy != "fixed":  # It stops at five votes, however they split.
                    self.assertEqual(kept, set(crowd.passing()))
                self.assertTrue(kept)
                self.assert_equals_rebuild(study)
                study.refresh_from_db()
                self.assertEqual((study.state, study.ending), ("closed", "complete"))
