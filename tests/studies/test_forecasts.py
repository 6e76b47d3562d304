"""Rehearsals of drafts, and forecasts of running studies."""

from decimal import Decimal
from unittest import mock

from crowdsite.engine.sitting import Sitting
from crowdsite.studies.models import Job, Study
from crowdsite.studies.results import forecasts, recomputing
from crowdsite.studies.workers import jobs
from filtering import inputs
from filtering.engine.simulation import rehearsal
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted
from filtering.simulation import demo
from tests.site import Researcher, SiteTest, filtering_study, mining_study


class Rehearsing(SiteTest):
    def test_a_price_includes_the_attention_checks(self):
        study = Study(
            kind="mining", questions=10, attention_checks=2, cost_per_answer=Decimal("0.05")
        )
        price = forecasts.Price(study, 81)
        self.assertEqual((price.answers, price.people, price.cost), (101, 11, Decimal("5.05")))

    def test_a_price_includes_each_persons_practice(self):
        known = [{"item": 1, "criterion": 1, "answer": "no", "practice": True}]
        study = filtering_study(known=known, questions=10, cost_per_answer=0.05)
        self.assertEqual(forecasts.Price(study, 100).cost, Decimal("5.50"))

    @mock.patch.object(rehearsal, "SIZE", 400)
    def test_it_stores_no_answers_and_knows_when_the_design_has_changed(self):
        study = filtering_study(launch=False, cost_per_answer=0.1)
        researcher = Researcher(study).open("rehearse").submit("kept", kept=35)
        self.assertRegex(researcher.page.text, r"To decide all 6 items.*Participants.*Cost")
        self.assertIn("5 votes on every pair took 60 votes", researcher.page.text)
        self.assertEqual(researcher.page.form_with("kept").values["kept"], "35")
        figure = researcher.client.get(researcher.url("rehearsal-figure", "png"))
        self.assertEqual(figure.content[:4], b"\x89PNG")
        self.assertFalse(study.participants.exists())
        researcher.open("settings").submit("sureness", sureness="careful")
        self.assertIn("has changed since this rehearsal", researcher.open("rehearse").page.text)

    def test_an_empty_draft_or_a_wild_assumption_gets_a_message(self):
        researcher = Researcher(filtering_study(launch=False, items=0)).open("rehearse")
        self.assertIn("nothing to rehearse yet", researcher.submit("kept").page.text)
        researcher = Researcher(mining_study(launch=False)).open("rehearse")
        self.assertIn("less than or equal to", researcher.submit("terms", terms=10**6).page.text)

    def test_a_mining_draft_can_start_from_nothing(self):
        researcher = Researcher(mining_study(launch=False, terms=[])).open("rehearse")
        page = researcher.submit("terms", terms=4, rules=3, answers=100).page
        self.assertIn("a fixed questionnaire reached", page.text)


class Forecasting(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(items=120)
        Study.objects.update(simulated=True)
        self.study.refresh_from_db()
        crowd = PlantedCrowd(plant(120, [0.5, 0.5], seed=1), seed=1)
        self.votes = run_planted(inputs.study_design(self.study), crowd, sitting=Sitting(20)).votes
        self.researcher = Researcher(self.study)

    def cast(self, up_to):
        numbers = {vote.person: vote.person + 1 for vote in self.votes}
        demo.store(self.study, self.votes[self.study.answers.count() : up_to], numbers)

    def test_the_range_holds_what_the_study_goes_on_to_need(self):
        self.assertIn("needs at least 50 answers", self.researcher.open("forecast").page.text)
        self.cast(len(self.votes) // 2)
        found = self.researcher.open("forecast").page.find(r"Answers</dt><dd>(.*?)<")
        low, high = map(int, found.split(" to "))
        self.assertLessEqual(low, len(self.votes) - len(self.votes) // 2)
        self.assertGreaterEqual(high, len(self.votes) - len(self.votes) // 2)
        self.assertIn("The next 100 would decide about", self.researcher.page.text)
        self.assertNotIn("data-enough", self.researcher.open("findings").page.source)

    def test_it_is_renewed_only_when_the_log_has_grown_by_a_tenth(self):
        made = []
        for answers in (100, 105, 111):
            self.cast(answers)
            made.append(forecasts.newest(self.study).arguments["spent"])
        self.assertEqual(made, [100, 100, 111])
        self.assertLessEqual(Job.objects.count(), 2)

    def test_a_page_orders_none(self):
        self.cast(100)
        Job.objects.all().delete()
        self.researcher.open("findings").open("forecast")
        self.assertFalse(Job.objects.exists())

    def test_answers_that_arrive_while_one_is_made_get_another(self):
        with mock.patch.object(jobs, "run"):
            self.cast(100)
            self.cast(200)
        jobs.run(Job.objects.get().pk)
        self.assertEqual(forecasts.newest(self.study).arguments["spent"], 200)

    def test_one_made_while_the_results_trail_the_log_is_renewed(self):
        with mock.patch.object(jobs, "run"):
            self.cast(100)
        with mock.patch.object(recomputing, "recompute"), mock.patch.object(recomputing, "wake"):
            with mock.patch.object(recomputing, "_store"):
                self.cast(200)
            jobs.run(Job.objects.get().pk)
        self.assertEqual(forecasts.newest(self.study).result["spent"], 100)
        recomputing.recompute(self.study)
        self.assertEqual(forecasts.newest(self.study).result["spent"], 200)

    def test_the_dashboard_says_when_more_answers_are_not_worth_it(self):
        self.cast(len(self.votes) - 1)
        self.assertIn("no longer worth their cost", self.researcher.open("findings").page.text)
        with mock.patch.object(jobs, "start"):  # The new forecast is not ready yet.
            self.researcher.open("filtering:new-item").submit("title", title="One more")
            self.assertNotIn("no longer worth", self.researcher.open("findings").page.text)
