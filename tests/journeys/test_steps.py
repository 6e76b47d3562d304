"""Large changes go in steps, and appear whole or not at all wherever they are cut off."""

from datetime import timedelta
from itertools import count
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from crowdsite.studies.design import deleting, importing, making, studyfile
from crowdsite.studies.log import steps
from crowdsite.studies.models import Job, Study
from crowdsite.studies.participants import erasure
from crowdsite.studies.workers import jobs, scrubbing
from filtering.design import importer, searches
from filtering.models import items_of, numbered, searches_of
from mining.design import moderation
from tests.filtering.reviewing import Reviewer, paper, ris, shouted
from tests.site import (
    Researcher,
    SiteTest,
    Visitor,
    filtering_study,
    link_of,
    mining_study,
    scores_stopped,
    withdraw,
)

KEPT = ("studies", "mining", "filtering")


class Killed(BaseException):
    """Nothing catches it, so nothing is tidied: as with kill -9, the open transaction is lost."""


def counts():
    models = (m for m in apps.get_models(True) if m._meta.app_label in KEPT and m is not Job)
    return {m.__name__: n for m in models if (n := m._base_manager.count())}


def sweep_later():
    Job.objects.exclude(state="done").update(heartbeat=timezone.now() - timedelta(minutes=3))
    jobs.revive()


class StepTest(SiteTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.multiple(steps, BATCH=2, STEP_SECONDS=0, LONGEST_POLL=0))
        self.enterContext(mock.patch.object(importer, "BATCH", 2))
        self.enterContext(mock.patch.object(jobs, "HURRY_SECONDS", 600))  # On any machine.

    def killed_at(self, step, act):
        """At the end of that step, before it commits. False if there were fewer steps."""
        run, taken = steps.Steps.run, count(1)

        def dying(self, rows, act, **options):
            def act_and_die(some):
                act(some)
                if next(taken) == step:
                    raise Killed

            run(self, rows, act_and_die, **options)

        with mock.patch.object(steps.Steps, "run", dying), scores_stopped():
            try:
                act()
            except Killed:
                return True
        return False

    def kill_after_every_step(self, job, check):
        """Each attempt gets one step further than the last. Gives how many there were."""
        for attempts in range(1, 200):
            Job.objects.filter(pk=job.pk).exclude(state="done").update(state="waiting")
            if not self.killed_at(2, lambda: jobs.run(job.pk)):
                return attempts
            check()
        raise AssertionError("It does not get on.")


class Making(StepTest):
    def assert_whole_or_nothing(self, start, like):
        before = counts()
        for step in count(1):
            if not self.killed_at(step, start):
                break
            self.assertEqual(Study.objects.count(), 1)
            Job.objects.filter(name__in=(making.CLONE, making.READ_FILE)).delete()
            sweep_later()
            self.assertEqual(counts(), before)
        self.assertGreater(step, 3)
        Job.objects.filter(name__in=(making.CLONE, making.READ_FILE)).delete()
        self.assertTrue(self.killed_at(2, start))
        sweep_later()
        _, *copies = Study.objects.order_by("pk")
        self.assertEqual((len(copies), Study._base_manager.count()), (2, 3))
        for copy in copies:
            self.assertEqual(self.lists(copy), self.lists(like))

    def lists(self, study):
        document = studyfile.parse(b"".join(studyfile.chunks(study)), "")
        return {name: value for name, value in document.items() if name not in ("title", "seed")}

    def test_a_clone(self):
        study = filtering_study(launch=False, items=0, criteria=1)
        me = Reviewer(study).search(
            "PubMed", "Tea", "Naps", shouted("Tea"), paper("Naps", pages="S1")
        )
        self.enterContext(mock.patch.object(jobs, "HURRY_SECONDS", 60))
        self.assert_whole_or_nothing(lambda: making.start_clone(me.fresh, me.user), me.fresh)

    def test_a_study_file(self):
        terms = [{"text": "nap", "synonyms": ["doze", "Nap"]}, "run", "eat", "sing", "swim"]
        study = mining_study(terms=terms, rules=[{"if": ["doze"], "then": ["read"]}])
        user, content = Researcher(study).user, b"".join(studyfile.chunks(study))
        self.enterContext(mock.patch.object(jobs, "HURRY_SECONDS", 60))
        self.assert_whole_or_nothing(
            lambda: making.start_reading("a.toml", 1, iter([content]), user), study
        )

    def test_a_change_during_the_copy_spoils_it(self):
        study, run = filtering_study(), steps.Steps.run

        def meanwhile(*arguments, **options):
            run(*arguments, **options)
            with mock.patch.object(steps.Steps, "run", run):
                Researcher(study).open("filtering:new-item").submit("title", title="Late")

        with mock.patch.object(steps.Steps, "run", meanwhile):
            text = Researcher(study).post("clone").page.text
        self.assertIn("changed while it was being copied", text)
        self.assertEqual(Study._base_manager.count(), 1)

    def test_a_long_one_shows_its_progress_to_its_owner_alone_and_then_leads_on(self):
        me = Researcher(filtering_study())
        with scores_stopped(), mock.patch.object(jobs, "HURRY_SECONDS", -1):
            self.assertIn("Cloning a study", me.post("clone").page.text)
        self.assertEqual(Researcher().visit(me.address).response.status_code, 404)
        self.assertIn("Cloning a study: 0% done", me.other_tab().visit("/").page.text)
        jobs.revive()
        self.assertIn("This is your copy", me.refresh().page.text)
        self.assertEqual(Study._base_manager.count(), 2)

    def test_a_large_bad_file_is_reported_and_not_kept(self):
        me, file = Researcher(), SimpleUploadedFile("a.toml", b'kind = "nothing"')
        with mock.patch.object(making, "SMALL_FILE", 0):
            me.visit("/new/").press("Read the file", file=file)
        self.assertIn("No study was made. The study file, kind", me.page.text)
        self.assertEqual(list(making.NO_STUDY_YET.uploads.rglob("*.name")), [])


class Deleting(StepTest):
    def test_it_is_gone_at_once_and_no_row_stays(self):
        other = filtering_study(questions=1)
        Visitor(other).finish()
        before, study = counts(), mining_study(questions=2, mining={"open_share": 1})
        visitor, link = Visitor(study).volunteer("nap", "dream"), link_of(study)
        moderation.count_as(study.terms.get(text="nap"), "doze", "")
        self.assertTrue(self.killed_at(1, lambda: deleting.delete(study)))
        self.assertEqual(list(Study.objects.all()), [other])
        self.assertEqual(visitor.answer().response.status_code, 404)
        self.assertEqual(visitor.visit(link).response.status_code, 404)
        self.kill_after_every_step(
            Job.objects.get(name="delete"), lambda: self.assertTrue(scrubbing.is_unfinished())
        )
        sweep_later()
        self.assertEqual((counts(), scrubbing.is_unfinished()), (before, False))


class Records(StepTest):
    def reviewed(self, launch):
        me = Reviewer(filtering_study(launch=False, items=0, criteria=1))
        me.search("PubMed", "Tea", "Naps", "Walks", "Yoga", shouted("Tea"))
        me.search("Embase", shouted("Walks", text="Far."), "Pies", paper("Naps", pages="S1"))
        if launch:
            me.post("move", state="open")
            Visitor(me.study).answer()
        return me

    def correct(self, me):
        records = shouted("Naps", text="Short."), shouted("Tea"), paper("Baths"), paper("Yoga")
        staged = importing.Staged.of(me.study, "a.ris", ris(*records).chunks())
        layout = importer.lists.guess_layout(staged.sheet(), importer.ROLES)
        details = {"corrects": searches_of(me.study).get(source="PubMed").pk}
        chosen = {"keep_repeats": False, "details": details, **layout._asdict()}
        return jobs.order(me.study, "import", token=staged.token, tab="", by="", **chosen)

    def delete(self, me):
        return searches.delete(searches_of(me.study).get(source="PubMed"), "")

    def state(self, me):
        names = ("number", "title", "text", "search__source", "duplicate_of__number", "discarded")
        return list(numbered(me.fresh).values_list(*names)), me.counts()

    def test_cut_off_at_every_step_a_change_ends_as_if_it_never_was(self):
        for change, launch in ((self.correct, False), (self.correct, True), (self.delete, False)):
            with self.subTest(change=change.__name__, launch=launch):
                calm, me = self.reviewed(launch), self.reviewed(launch)
                before, job, undisturbed = self.state(me), change(me), change(calm)
                jobs.run(undisturbed.pk)
                for step in count(1):
                    Job.objects.filter(pk=job.pk).update(state="waiting", attempt=0)
                    # Until it commits, each attempt starts anew.
                    further = 2 if jobs.changing(me.study) else step
                    if not self.killed_at(further, lambda job=job: jobs.run(job.pk)):
                        break
                    if not jobs.changing(me.study):
                        self.assertEqual(self.state(me), before)
                    elif step > 12:
                        jobs.run(job.pk)
                        sweep_later()
                        break
                sweep_later()
                self.assertGreater(step, 3)
                self.assertEqual(self.state(me), self.state(calm))
                self.assertNotEqual(self.state(me), before)

    def test_meanwhile_people_answer_and_researchers_see_only_the_progress(self):
        me = self.reviewed(launch=True)
        job = self.delete(me)
        self.assertTrue(self.killed_at(2, lambda: jobs.run(job.pk)))
        Visitor(me.study).answer()
        self.assertIn("A large change is being made", me.open("filtering:items").page.text)
        self.assertIn("That was not done", me.post("move", state="closed").page.text)
        self.assertEqual((me.fresh.state, self.summary(me.study)["imported"]), ("open", 6))
        Job.objects.filter(pk=job.pk).update(attempt=9)
        sweep_later()
        self.assertEqual((items_of(me.fresh).count(), me.study.answers.count()), (3, 2))
        self.assert_equals_rebuild(me.study)


class Erasing(StepTest):
    def test_someone_with_many_answers_is_erased_in_steps(self):
        self.enterContext(mock.patch.object(erasure, "AT_ONCE", 2))
        study = mining_study(questions=6, mining={"open_share": 0.5})
        leaver = Visitor(study, "?PROLIFIC_PID=zq3id").volunteer("zq3 nap", "dream").finish()
        code = leaver.page.withdrawal_code
        Visitor(study).answer()
        self.assertTrue(self.killed_at(2, lambda: withdraw(study, code)))
        page = Visitor(address=f"/withdraw/{study.key}/").submit("code", code=code).page
        self.assertIn("have been taken out of the study", page.text)
        self.assertGreater(self.kill_after_every_step(Job.objects.get(name="erase"), bool), 1)
        sweep_later()
        Visitor(study).answer()
        self.assertEqual((study.answers.count(), study.receipts.get().paid), (2, 6))
        self.assertFalse(study.terms.filter(text="zq3 nap").exists())
        if connection.vendor == "sqlite":
            files = settings.DATA.glob("*.sqlite3*")
            self.assertNotIn(b"zq3 nap", b"".join(path.read_bytes() for path in files))
        self.assert_equals_rebuild(study)
