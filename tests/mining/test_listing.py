"""Terms' codes and categories, and listing or merging terms in steps."""

import tomllib
from unittest import mock

from crowdsite.studies.design import importing
from crowdsite.studies.log import decision_log
from crowdsite.studies.models import Job
from crowdsite.studies.participants import erasure
from crowdsite.studies.workers import jobs
from mining.analysis import keys
from mining.design import moderation, rekeying
from tests.journeys.test_steps import StepTest, sweep_later
from tests.site import Researcher, SiteTest, Visitor, make_study, mining_study, scores_stopped

TERMS = [
    {"text": "feel tired", "code": "007", "category": "Sleep"},
    {"text": "drink coffee", "code": "C2", "category": "Drinks"},
    {"text": "drink tea", "category": "drinks"},
    "sing",
]


def labels(study):
    shown = study.terms.filter(status="approved")
    return {term.text: (term.code, term.category) for term in shown}


class Labels(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = mining_study(terms=TERMS, mining={"strategy": "crowdminer", "open_share": 1})
        self.me = Researcher(self.study)

    def test_they_follow_a_rewording_fill_a_gap_in_a_merge_and_come_back_on_undo(self):
        before = labels(self.study)
        moderation.count_as(self.study.terms.get(text="feel tired"), "am sleepy", "")
        moderation.count_as(self.study.terms.get(text="drink coffee"), "drink tea", "")
        self.me.open("mining:terms").press("Save", code="1.10", category="Rest")
        after = {"am sleepy": ("1.10", "Rest"), "drink tea": ("C2", "drinks"), "sing": ("", "")}
        self.assertEqual(labels(self.study), after)
        file = tomllib.loads(self.me.download("study.toml").decode())
        self.assertEqual(labels(make_study(file, launch=False)), after)
        label, *others = self.study.decisions.reverse()
        decision_log.undo(label, "")
        self.assertEqual(labels(self.study)["am sleepy"], ("007", "Sleep"))
        for decision in others:
            decision_log.undo(decision, "")
        self.assertEqual(labels(self.study), before)

    def test_findings_are_filtered_by_category_and_files_have_the_codes(self):
        Visitor(self.study).volunteer("feel tired", "sing").volunteer("sing", "drink tea")
        for category, shown, hidden in (("Sleep", "tired", "tea"), ("Drinks", "tea", "tired")):
            page = self.me.open("findings", query=f"?category={category}").page
            rules = page.find(r"(data-state=.*data-state=.*?</section>)")
            self.assertEqual((shown in rules, hidden in rules), (True, False))
        rows = {row["rule"]: row for row in self.me.table("results.csv")}
        row = rows["feel tired → sing"]
        self.assertEqual((row["if_1_code"], row["if_1_category"]), ("007", "Sleep"))
        self.assertEqual([row["code"] for row in self.me.table("terms.csv")], ["007", "C2", "", ""])

    def test_a_list_gives_them_to_new_and_to_listed_terms(self):
        text = f"Item\tWording\tSubscale\n01\tsing\tArts\n02\t{'x' * 200}\t\n"
        self.me.open("upload").submit("text", text=text)
        self.me.submit("seen", role=["code", "term", "category"], **{"import": "1"})
        found = labels(self.study)
        self.assertEqual((found["sing"], found["x" * 200]), (("01", "Arts"), ("02", "")))


class InSteps(StepTest):
    LIST = "term\tsynonyms\nnap\tdoze, snooze\nhum\t\nrun\tjog\nread\t\n"

    def setUp(self):
        super().setUp()
        self.study = mining_study(terms=["feel cold", "sing"], mining={"open_share": 1})
        with scores_stopped():
            self.visitor = Visitor(self.study).volunteer("feel cold", "doze")

    def ordered(self, text):
        staged = importing.Staged.of(self.study, importing.PASTED, [text.encode()])
        chosen = {"header": 0, "roles": ["term", "synonyms"], "tab": "", "by": "me"}
        return jobs.order(self.study, "import", token=staged.token, **chosen)

    def listed(self):
        return {t.text: t.root().text for t in self.study.terms.filter(starting=True)}

    def assert_whole(self):
        self.assertEqual(len(self.listed()), 9)
        self.assertEqual(self.study.decisions.get().text, "Listed 4 starting terms.")
        self.assertIsNone(jobs.changing(self.study))

    def test_an_import_that_is_cut_off_is_hidden_and_then_finished(self):
        job = self.ordered(self.LIST)
        self.assertTrue(self.killed_at(2, lambda: jobs.run(job.pk)))
        self.assertEqual(Researcher(self.study).open("mining:terms").response.status_code, 202)
        sweep_later()
        self.assert_whole()
        nap = self.study.terms.get(text="nap")
        self.assertIn(nap.pk, keys.ids(self.study.answers.get().lease.merged_question))
        self.assert_equals_rebuild(self.study)
        decision_log.undo(self.study.decisions.get(), "")
        texts = self.study.terms.values_list("text", flat=True)
        self.assertCountEqual(texts, ["feel cold", "sing", "doze"])

    def test_an_erasure_in_the_middle_of_an_import_loses_no_term(self):
        job, in_steps = self.ordered(self.LIST), rekeying.in_steps
        with scores_stopped():
            self.visitor.volunteer("feel cold", "whistle")

        def erase_first(*arguments, **named):
            for person in self.study.participants.all():
                erasure.erase(person, "")
            in_steps(*arguments, **named)

        with mock.patch.object(rekeying, "in_steps", erase_first):
            jobs.run(job.pk)
        sweep_later()
        self.assert_whole()
        self.assertFalse(self.study.terms.filter(text="whistle").exists())

    def test_a_list_with_a_fault_at_its_end_changes_nothing(self):
        jobs.run(self.ordered(self.LIST + "chant\tsing\n").pk)
        self.assertIn("it is a term already", Job.objects.get(name="import").error)
        self.assertEqual(self.study.terms.count(), 3)

    def test_a_merge_of_many_answers_is_finished_by_a_job(self):
        with scores_stopped():
            for _ in range(2):
                Visitor(self.study).volunteer("feel cold", "doze")
            with mock.patch.object(rekeying, "AT_ONCE", 2):
                moderation.count_as(self.study.terms.get(text="doze"), "sing", "")
        self.assertTrue(self.killed_at(2, lambda: jobs.run(jobs.changing(self.study).pk)))
        self.assertIsNotNone(jobs.changing(self.study))
        sweep_later()
        merged = keys.encode(*([self.study.terms.get(text=t).pk] for t in ("feel cold", "sing")))
        found = self.study.answers.values_list("lease__merged_question", flat=True)
        self.assertEqual((list(found), jobs.changing(self.study)), ([merged] * 3, None))
        self.assert_equals_rebuild(self.study)
