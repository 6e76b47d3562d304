"""A screening that reads its items, on the site."""

from functools import cache
from unittest import mock

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from crowdsite.studies.models import Job, Study
from crowdsite.studies.participants import erasure
from crowdsite.studies.results.recomputing import recompute, stored_results
from filtering.api import screen
from filtering.design import items, texts
from filtering.engine.design import Design
from filtering.engine.simulation.planted import PlantedCrowd, plant, planted_texts
from filtering.engine.simulation.runs import run_planted
from filtering.engine.text.reading import Reading
from filtering.engine.text.terms import terms_of
from filtering.models import ItemTerms
from filtering.simulation import demo
from tests.site import Researcher, SiteTest, Visitor, filtering_study, scores_stopped

TRUTH = plant(200, [0.15], seed=1)
TEXTS, CRITERIA = planted_texts(TRUTH, 3)
TEXTS[0] += '\n[[items]]\r\n"quoted" 小猫'
LISTED = [{"title": f"Paper {n}", "text": text} for n, text in enumerate(TEXTS, 1)]
LISTED[1]["fields"] = {"Keywords": "0t1 0t2"}


@cache
def votes():
    shown = ["\n".join((i["title"], i["text"], *i.get("fields", {}).values())) for i in LISTED]
    design = Design("bayes", len(TRUTH), 1, seed=7, reading=Reading.of(shown, CRITERIA, 80))
    return run_planted(design, PlantedCrowd(TRUTH, 1, 30, 0.2)).votes


def reading_study(**settings):
    return filtering_study(
        items=LISTED, criteria=CRITERIA, filtering={"find_percent": 80, **settings}
    )


class Stopped(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = reading_study()
        self.study.simulated = True
        demo.store(self.study, votes(), {person: person + 1 for person in range(30)})
        recompute(self.study)
        self.study.refresh_from_db()
        self.researcher = Researcher(self.study)
        self.unread = sorted(set(range(1, 201)) - {vote.pair.item + 1 for vote in votes()})

    def state(self):
        return Study.objects.get().state

    def assert_replays(self):
        self.assert_equals_rebuild(self.study)
        self.assertEqual(differences(Bundle(self.researcher.saved_bundle())), [])

    def test_unread_items_are_set_aside_everywhere_and_never_rejected(self):
        count, look = len(self.unread), self.researcher
        self.assertEqual((self.state(), count > 20), ("closed", True))
        dashboard = look.open("findings").page.text
        self.assertIn(f"Set aside, unread {count}", dashboard)
        self.assertIn("With 95% confidence, at least 80%", dashboard)
        self.assertIn("Finds against votes", look.open("pictures").page.text)
        self.assertIn("set aside, unread", look.open("filtering:item", self.unread[0]).page.text)
        rows = [row for row in look.table("results.csv") if row["votes_1"] == "0"]
        self.assertEqual([row["decision"] for row in rows], ["set aside, unread"] * count)
        report = look.download("report.html").decode()
        self.assertRegex(report, rf"automation tools \(set aside, unread\)\D*{count}<")
        self.assertRegex(
            report, rf"Records screened\D*{200 - count - self.summary(self.study)['review']}<"
        )
        self.assertIn(f"stopped with {count} items set aside, unread", report)
        self.assert_replays()

    def test_the_audit_draws_from_them_apart(self):
        judge = self.researcher.open("filtering:confirm").submit(
            "kept", kept=1, rejected=1, unread=2
        )
        for _ in range(4):
            self.assertNotIn("set aside", judge.page.text)
            judge.submit("yes", yes=judge.page.find(r"data-judged>Paper (\d+)"))
        self.assertEqual(judge.submit("end", end="1").page.text.count("wrongly set aside"), 2)
        rows = {row["measure"]: row for row in judge.table("confirmation.csv")}
        summary = self.summary(self.study)
        self.assertEqual(float(rows["wrongly_set_aside"]["estimate"]), len(self.unread))
        recall = summary["kept"] / (summary["kept"] + summary["rejected"] + summary["unread"])
        self.assertAlmostEqual(float(rows["recall"]["estimate"]), recall, places=5)
        self.assert_replays()

    def test_one_can_be_sent_to_a_vote_and_its_voter_sees_no_opinion(self):
        self.researcher.open("filtering:item", self.unread[0]).press("Send it to a vote")
        voter = Visitor(self.study)
        self.assertEqual(voter.pair[0], f"Paper {self.unread[0]}")
        self.assertNotRegex(voter.page.text, "(?i)chance|likel|raised|aside|%")
        voter.answer(vote="-3")
        self.assertEqual(self.summary(self.study)["unread"], len(self.unread) - 1)
        self.assertEqual(self.state(), "closed")
        self.assert_replays()

    def test_one_click_has_every_item_read(self):
        self.researcher.open("findings").press("Have every item read")
        summary = self.summary(self.study)
        self.assertEqual((summary["unread"], summary["pending"]), (0, len(self.unread)))
        self.assertEqual(self.state(), "open")

    def test_an_added_item_takes_the_claim_back_and_only_its_terms_are_worked_out(self):
        with mock.patch.object(texts, "terms_of", wraps=terms_of) as worked_out:
            items.save(self.study, None, items.Edit(title="Late", text=TEXTS[5]), by="")
        self.assertEqual(worked_out.call_count, 1)
        self.assertEqual(Study.objects.get().filtering.batches, [200])
        self.assertEqual(self.summary(self.study)["unread"], 0)
        Visitor(self.study).answer(vote="-3")
        self.assert_replays()

    def test_items_that_lose_their_first_vote_are_read_outside_the_sample(self):
        first = {vote.pair.item + 1: vote.person for vote in reversed(votes())}
        erasure.erase(self.study.participants.get(number=1), by="")
        flagged = self.study.all_items.filter(must_read=True).values_list("number", flat=True)
        self.assertEqual(set(flagged), {item for item, person in first.items() if person == 0})
        self.assert_replays()

    def test_an_items_page_names_the_words_that_raised_it(self):
        kept = 1 + stored_results(self.study).columns["priors"].argmax()
        page = self.researcher.open("filtering:item", kept).page
        self.assertRegex(page.text, r"Raised by\s*0t\d+ ")

    def test_the_python_interface_gives_what_the_site_does(self):
        rows = screen(
            (
                {
                    "participant": v.person,
                    "item": v.pair.item,
                    "criterion": CRITERIA[0],
                    "vote": v.value,
                }
                for v in votes()
            ),
            items=[
                {
                    "item": n,
                    **item,
                    "text": "\n".join((item["text"], *item.get("fields", {}).values())),
                }
                for n, item in enumerate(LISTED)
            ],
            find_percent=80,
            seed=7,
        )
        exported = self.researcher.table("results.csv")
        self.assertEqual(
            [(row["decision"], row["probability"]) for row in rows],
            [(row["decision"], float(row["probability"])) for row in exported],
        )


class StoringTerms(SiteTest):
    def test_a_long_list_is_read_by_a_job_that_shows_its_progress(self):
        self.enterContext(mock.patch.object(texts, "BATCH", 30))
        with scores_stopped():
            study = reading_study()
            self.assertFalse(texts.prepare(study))
            self.assertFalse(texts.prepare(study))
        job, researcher = study.jobs.get(), Researcher(study)
        for page in ("findings", "filtering:items"):
            self.assertIn("Reading the items’ words", researcher.open(page).page.text)
        unstored = texts.terms(study)
        texts.jobs.run(job.pk)
        self.assertEqual((study.jobs.get().state, ItemTerms.objects.count()), (Job.State.DONE, 200))
        self.assertEqual(texts.terms(study), unstored)
        self.assert_equals_rebuild(study)

    def test_an_edit_renews_an_items_terms(self):
        study = reading_study()
        items.save(study, study.all_items.get(number=3), items.Edit(title="Other words"), by="")
        self.assertEqual(texts.terms(study)[2], terms_of("Other words"))

    def test_a_study_that_reads_no_words_stores_none(self):
        for settings in ({"use_text": False}, {"strategy": "lottery"}):
            self.assertIsNone(self.summary(reading_study(**settings))["text"])
        self.assertEqual(ItemTerms.objects.count(), 0)
