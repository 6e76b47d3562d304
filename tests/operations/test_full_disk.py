"""A disk that is full, or nearly: what is said, and what is finished afterwards."""

import errno
import logging
import math
import shutil
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock, skipUnless

from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError, connection
from django.utils import timezone

from crowdsite.database.sqlite import gaps, wal
from crowdsite.files import lists
from crowdsite.server import disk
from crowdsite.studies.design import importing
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Job, Study
from crowdsite.studies.results import forecasts
from crowdsite.studies.workers import jobs, scrubbing
from filtering.design import importer
from tests.needs import need_package
from tests.site import PASSWORD, Person, Researcher, SiteTest, Visitor, at_once, filtering_study

on_sqlite = skipUnless(connection.vendor == "sqlite", "needs SQLite")
MEGABYTE = 2**20
NO_SPACE = OSError(errno.ENOSPC, "No space left on device")


def free(megabytes):
    return mock.patch.object(disk, "_free", return_value=megabytes * MEGABYTE)


@contextmanager
def no_writes():
    """The system refuses every write to a file, while the disk still reports room."""
    need_package("resource")
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def sweep_later():
    with mock.patch.object(timezone, "now", return_value=timezone.now() + timedelta(minutes=3)):
        jobs.revive()


class DiskTest(SiteTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(disk, "_refused_at", -math.inf))
        self.study = filtering_study()
        self.researcher = Researcher(self.study)

    def health(self, *names):
        with mock.patch.object(logging.getLogger("django.request"), "disabled", True):
            response = self.client.get("/health/")
        return response.status_code, *(response.json()[name] for name in ("status", *names))

    def dashboard(self):
        self.assertEqual(self.researcher.open("findings").response.status_code, 200)
        return self.researcher.page.text


class Pages(DiskTest):
    def test_health_and_the_banner_follow_the_free_space(self):
        for megabytes, health, banner in (
            (51, (200, "ok", "ok", 0), []),
            (49, (200, "degraded", "low", 0), ["nearly full"]),
            (0.5, (503, "down", "full", 0), ["full"]),
        ):
            with free(megabytes):
                self.assertEqual(self.health("disk", "lag_seconds"), health)
                text = self.dashboard()
            self.assertEqual([s for s in ("nearly full", "full") if f"disk is {s}" in text], banner)

    @on_sqlite
    def test_a_refused_answer_shows_on_health_for_a_while(self):
        visitor = Visitor(self.study)
        with self.assertLogs(level="ERROR"), no_writes():
            visitor.answer()
        self.assertEqual(self.health("disk", "database"), (503, "down", "full", "ok"))
        with mock.patch.object(disk, "REMEMBERED_SECONDS", 0):
            self.assertEqual(self.health("disk"), (200, "ok", "ok"))

    @on_sqlite
    def test_signing_in_and_saving_say_that_the_disk_is_full(self):
        stranger = Person().visit("/sign-in/")
        with self.assertLogs(level="ERROR"), no_writes():
            stranger.submit("username", username=self.researcher.user.username, password=PASSWORD)
            self.researcher.post("move", state="paused")
        for person in (stranger, self.researcher):
            self.assertContains(person.response, "<h1>The disk is full</h1>", status_code=503)
        self.assertEqual(Study.objects.get().state, "open")

    def test_so_does_a_sign_in_whose_session_is_refused_at_the_very_end(self):
        stranger, save = Person().visit("/sign-in/"), SessionStore.save

        def only_create(store, must_create=False):
            if not must_create:
                raise UpdateError
            save(store, must_create)

        with free(0), mock.patch.object(SessionStore, "save", only_create), self.assertLogs():
            stranger.submit("username", username=self.researcher.user.username, password=PASSWORD)
        self.assertContains(stranger.response, "<h1>The disk is full</h1>", status_code=503)

    def test_another_fault_is_not_blamed_on_the_disk(self):
        with (
            mock.patch.object(forecasts, "newest", side_effect=OperationalError("locked")),
            self.assertLogs(level="ERROR"),
            self.assertRaises(OperationalError),
        ):
            self.researcher.open("findings")
        self.assertEqual(self.health("disk"), (200, "ok", "ok"))


class Scrubs(DiskTest):
    def assert_shown(self):
        self.assertTrue(scrubbing.is_unfinished())
        self.assertEqual(self.health("erasure"), (200, "degraded", "overdue"))
        self.assertIn("An erasure is not finished", self.dashboard())
        self.assertNotIn("erasure", Person().visit("/sign-in/").page.text)

    def assert_finished_later(self):
        sweep_later()
        self.assertFalse(scrubbing.is_unfinished())
        self.assertEqual(self.health("erasure"), (200, "ok", "ok"))
        self.assertNotIn("An erasure", self.dashboard())

    @on_sqlite
    def test_without_room_it_is_logged_shown_and_tried_until_done(self):
        self.enterContext(mock.patch.object(gaps, "can_zero", return_value=False))
        with free(20), self.assertLogs(level="ERROR") as logs:
            jobs.run(scrubbing.order().pk)
            jobs.revive()  # Too soon.
            self.assertEqual(len(logs.output), 1)
            for _ in range(2 * jobs.MAX_ATTEMPTS):
                Job.objects.update(heartbeat=timezone.now())
                jobs.revive()
        self.assertEqual(len(logs.output), 1 + 2 * jobs.MAX_ATTEMPTS)
        self.assertRegex(logs.output[-1], r"scrub job is not finished.*needs 5\d MB free")
        self.assert_shown()
        self.assert_finished_later()

    @on_sqlite
    def test_one_that_cannot_even_be_begun_fails_no_request(self):
        job = scrubbing.order()
        with self.assertLogs(level="ERROR"), no_writes():
            jobs.run(job.pk)
        self.assertTrue(scrubbing.is_unfinished())
        jobs.revive()
        self.assertFalse(scrubbing.is_unfinished())

    @on_sqlite
    def test_it_waits_for_a_reader(self):
        with snapshot(), mock.patch.object(wal, "PATIENCE", 0.2), self.assertLogs() as logs:
            Study.objects.get()
            at_once(lambda: jobs.run(scrubbing.order().pk))
        self.assertIn("still reading", logs.output[0])
        self.assert_shown()
        self.assert_finished_later()

    def test_a_folder_that_will_not_go_leaves_it_unfinished(self):
        self.study.uploads.mkdir(parents=True)
        with (
            mock.patch.object(shutil, "rmtree", side_effect=PermissionError),
            self.assertLogs(level="ERROR"),
        ):
            jobs.run(scrubbing.order(self.study.key).pk)
        self.assert_shown()
        self.assert_finished_later()
        self.assertFalse(self.study.uploads.exists())

    def test_one_that_was_given_up_or_cut_off_often_is_taken_up(self):
        for state in (Job.State.FAILED, Job.State.RUNNING):
            Job.objects.filter(pk=scrubbing.order().pk).update(state=state, attempt=9)
            self.assert_shown()
            self.assert_finished_later()

    @on_sqlite
    def test_one_run_serves_the_orders_before_it_and_none_after(self):
        runs, later = [], []

        def overwrite(progress):
            runs.append(1)
            if not later:
                later.extend(scrubbing.order() for _ in range(3))
                jobs.run(later[0].pk)  # It leaves the turn to this one.

        first, _ = scrubbing.order(), scrubbing.order()
        with mock.patch.object(scrubbing, "_overwrite", overwrite):
            jobs.run(first.pk)
            self.assertCountEqual(Job.objects.exclude(state="done"), later)
            self.assertEqual(self.health("erasure"), (200, "ok", "under way"))
            jobs.revive()
        self.assertEqual((len(runs), scrubbing.is_unfinished()), (2, False))


class Imports(DiskTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(importer, "BATCH", 2))

    def start(self):
        staged = importing.Staged.of(self.study, importing.PASTED, iter([b"A\nB\nC\nD\nE"]))
        sheet = staged.sheet()
        layout = lists.guess_layout(sheet, importer.ROLES)
        chosen = {"tab": sheet.tab, "header": layout.header, "roles": layout.roles}
        jobs.start(self.study, "import", token=staged.token, keep_repeats=False, by="", **chosen)

    def outcome(self):
        job = Job.objects.get(name="import")
        return job.state, job.error, self.study.all_items.count()

    @on_sqlite
    def test_it_stops_before_it_takes_the_last_room_and_leaves_no_row(self):
        room = [60 * MEGABYTE, 60 * MEGABYTE, 50 * MEGABYTE]
        with mock.patch.object(disk, "_free", side_effect=room):
            self.start()
        self.assertEqual(self.outcome(), ("failed", jobs.DISK_FULL, 6))

    def test_one_that_the_disk_refuses_says_so_and_leaves_no_row(self):
        with mock.patch.object(jobs, "commit", side_effect=NO_SPACE), self.assertLogs():
            self.start()
        self.assertEqual(self.outcome(), ("failed", jobs.DISK_FULL, 6))

    def test_it_has_not_failed_until_its_rows_are_gone(self):
        stuck = {("import", "filtering"): mock.Mock(side_effect=OperationalError)}
        with (
            mock.patch.object(jobs, "commit", side_effect=NO_SPACE),
            mock.patch.dict(jobs.TIDYING, stuck),
            self.assertLogs(),
        ):
            self.start()
        self.assertEqual(self.outcome(), ("running", "", 11))
        Job.objects.update(attempt=jobs.MAX_ATTEMPTS)
        sweep_later()
        self.assertEqual(self.outcome()[::2], ("failed", 6))

    def test_one_that_is_complete_stays_so_whatever_fails_afterwards(self):
        with (
            mock.patch.object(importing.Staged, "discard", side_effect=NO_SPACE),
            self.assertLogs(),
        ):
            self.start()
        self.assertEqual(self.outcome(), ("done", "", 11))

    def test_half_an_upload_is_not_kept(self):
        def content():
            yield b"A\n"
            raise NO_SPACE

        self.assertRaises(OSError, importing.Staged.of, self.study, "list.csv", content())
        self.assertEqual(list((self.study.uploads / "incoming").iterdir()), [])
