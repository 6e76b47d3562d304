"""Backing up, restoring and upgrading, on the database that the suite runs on."""

import io
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from unittest import mock, skipIf

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from crowdsite.studies.models import Answer, Study
from crowdsite.studies.operations import backups, dumps, upgrading
from filtering.design import images
from tests.operations.syncs import identity, syncs
from tests.operations.tables import all_rows
from tests.site import Researcher, SiteTest, Visitor, at_once, filtering_study, mining_study

EARLIER = ("auth", "0011")
"""Any migration that can be taken back stands for an earlier version's database."""


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def empty_the_site():
    call_command("flush", interactive=False, verbosity=0)
    shutil.rmtree(settings.MEDIA_ROOT, ignore_errors=True)


def indexes_and_constraints():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names(cursor)
        found = {name: connection.introspection.get_constraints(cursor, name) for name in tables}
    return {name: sorted(map(repr, each.values())) for name, each in found.items()}


class WithAnswers(SiteTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(call_command, "migrate", verbosity=0)
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "backup.zip"
        self.habits = mining_study(title="Größe 🙂", cost_per_answer=0.0125, background=["Age?"])
        self.screen = filtering_study(questions=3)
        self.researcher = Researcher(self.screen)
        self.visitor = Visitor(self.habits).submit("background", about_1="עשרים\u2028")
        self.visitor.volunteer("nap", "dream").answer()
        Visitor(self.screen).finish()
        self.image = images.path(self.screen, images.store(self.screen, b"pixels"))


class Restoring(WithAnswers):
    def test_every_row_and_upload_comes_back_and_the_study_goes_on(self):
        before, indexes = all_rows(), indexes_and_constraints()
        self.assertIn("5 answers", run("backup", self.file))
        empty_the_site()
        self.assertIn("5 answers", run("restore", self.file))
        self.assertEqual((all_rows(), indexes_and_constraints()), (before, indexes))
        for answer in Answer.objects.all():  # SQLite compares times as text.
            self.assertIn(answer, Answer.objects.filter(at=answer.at))
        self.assertEqual(self.image.read_bytes(), b"pixels")
        self.visitor.answer()
        Visitor(self.screen).answer()
        self.assertEqual(Answer.objects.count(), 7)
        self.assert_equals_rebuild(self.habits)

    @skipIf(os.name == "nt", "needs folders that can be synced")
    def test_backups_and_images_are_synced_and_then_their_folders(self):
        def assert_synced(path):
            self.assertEqual(synced[synced.index(identity(path)) + 1], identity(path.parent))
            synced.clear()

        with syncs() as synced:
            run("backup", self.file)
            assert_synced(self.file)
            empty_the_site()
            run("restore", self.file)
            assert_synced(self.image)
            image = images.path(self.habits, images.store(self.habits, b"more pixels"))
        self.assertEqual(synced[:2], [identity(settings.MEDIA_ROOT), identity(self.habits.uploads)])
        assert_synced(image)

    def test_a_backup_is_private_and_holds_no_key_or_sign_in(self):
        run("backup", self.file)
        with zipfile.ZipFile(self.file) as archive:
            content = b"".join(map(archive.read, archive.namelist())).decode("latin-1")
        self.assertNotIn(self.researcher.client.session.session_key, content)
        self.assertNotIn(settings.SECRET_KEY, content)
        self.assertEqual(self.file.stat().st_mode & 0o077, 0)

    def test_a_backup_is_of_one_moment_while_people_answer(self):
        before, write_table = all_rows(), backups._write_table
        visitor = self.visitor

        def interrupted(*arguments):
            at_once(lambda: visitor.page.question and visitor.answer())
            return write_table(*arguments)

        with mock.patch.object(backups, "_write_table", interrupted):
            run("backup", self.file)
        self.assertGreater(Answer.objects.count(), 10)
        empty_the_site()
        run("restore", self.file)
        self.assertEqual(all_rows(), before)

    def test_a_target_that_holds_data_is_refused(self):
        run("backup", self.file)
        Study.objects.update(title="Newer")
        before = all_rows()
        with self.assertRaisesRegex(CommandError, "holds data already"):
            run("restore", self.file)
        self.assertEqual(all_rows(), before)

    def test_an_earlier_versions_backup_is_restored_and_migrated(self):
        before, migrations = all_rows(), backups.applied_migrations()
        call_command("migrate", *EARLIER, verbosity=0)
        run("backup", self.file)
        call_command("migrate", verbosity=0)
        empty_the_site()
        run("restore", self.file)
        self.assertEqual(backups.applied_migrations(), migrations)
        self.assertEqual(all_rows()["auth.user"], before["auth.user"])

    def test_a_bad_file_is_named_and_restores_nothing(self):
        bundle = self.researcher.download("bundle.zip")
        run("backup", self.file)
        whole = self.file.read_bytes()
        with zipfile.ZipFile(self.file) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        manifest, people = json.loads(members["backup.json"]), "tables/studies.participant.jsonl"

        def edited(changes):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for name, content in {**members, **changes}.items():
                    archive.writestr(name, content)
            return buffer.getvalue()

        def with_manifest(**changes):
            return edited({"backup.json": json.dumps({**manifest, **changes})})

        nobody = {people: members[people].splitlines()[0]}
        nobody["backup.json"] = json.dumps(
            {**manifest, "rows": {**manifest["rows"], "studies.participant": 0}}
        )
        empty_the_site()
        for content, message in (
            (b"", "damaged"),
            (whole[: len(whole) // 2], "damaged"),
            (whole.replace(b"pixels", b"pixies"), "damaged"),
            (edited({people: members[people].splitlines()[0]}), "damaged"),
            (edited(nobody), "damaged"),
            (bundle, "a bundle is not one"),
            (with_manifest(format=99), "newer Crowdsite"),
            (with_manifest(migrations=[["studies", "9999_later"]]), "newer Crowdsite"),
        ):
            self.file.write_bytes(content)
            with self.assertRaisesRegex(CommandError, message):
                run("restore", self.file)
            self.assertEqual((Study.objects.count(), self.image.exists()), (0, False))
        with self.assertRaisesRegex(CommandError, "No such file"):
            run("restore", self.file.with_name("missing.zip"))

        self.file.write_bytes(edited({"uploads/../../../escaped": b""}))
        run("restore", self.file)
        self.assertEqual(list(settings.DATA.rglob("escaped")), [settings.MEDIA_ROOT / "escaped"])

    def test_only_a_whole_backup_replaces_a_file_and_only_an_earlier_backup(self):
        self.file.write_text("My thesis")
        with self.assertRaisesRegex(CommandError, "not an earlier backup"):
            run("backup", self.file)
        self.assertEqual(self.file.read_text(), "My thesis")
        self.file.unlink()
        run("backup", self.file)
        earlier = self.file.read_bytes()
        with (
            mock.patch.object(dumps, "_plain", side_effect=OSError(28, "No space left")),
            self.assertRaisesRegex(CommandError, "No space left"),
        ):
            run("backup", self.file)
        self.assertEqual([each.read_bytes() for each in self.file.parent.iterdir()], [earlier])
        self.visitor.answer()
        self.assertIn("6 answers", run("backup", self.file))


class Upgrading(WithAnswers):
    def setUp(self):
        super().setUp()
        self.addCleanup(lambda: [copy.unlink() for copy in self.copies()])
        call_command("migrate", *EARLIER, verbosity=0)

    def copies(self):
        return list(settings.DATA.glob("before-upgrade-*"))

    def migrating(self, afterwards):
        def migrate(*arguments, **options):
            call_command(*arguments, **options)
            afterwards()

        return mock.patch.object(upgrading, "call_command", migrate)

    def test_a_copy_stands_during_the_migration_and_goes_after_it(self):
        held = []
        with self.migrating(lambda: held.extend(map(backups.rows_in, self.copies()))):
            run("upgrade")
            run("upgrade")
        self.assertEqual([rows["studies.answer"] for rows in held], [5])
        self.assertEqual(self.copies(), [])

    def test_a_migration_that_loses_answers_stops_every_start_and_its_copy_restores(self):
        with self.migrating(lambda: self.screen.answers.all().delete()):
            for command in (["serve", "--port", 0], ["upgrade"], ["study", "list"]):
                with self.assertRaisesRegex(CommandError, "(?s)had 5 rows.*has 2.*before-upgrade"):
                    run(*command)
        empty_the_site()
        self.assertIn("5 answers", run("restore", *self.copies()))

    def test_an_upgrade_that_was_cut_off_is_finished_by_the_next_start(self):
        with self.migrating(mock.Mock(side_effect=KeyboardInterrupt)):
            self.assertRaises(KeyboardInterrupt, run, "upgrade")
        self.assertEqual(len(self.copies()), 1)
        run("upgrade")
        self.assertEqual(self.copies(), [])

    def damaged_copies(self):
        run("backup", self.file)
        whole = self.file.read_bytes()
        for number, content in enumerate((b"", whole[:-99], whole.replace(b"pixels", b"pixies"))):
            (settings.DATA / upgrading.COPY.format(number)).write_bytes(content)

    def test_a_damaged_copy_does_not_block_the_start(self):
        for _ in ("with a migration to do", "and with none"):
            self.damaged_copies()
            with self.assertLogs(level="WARNING") as logs:
                run("upgrade")
            self.assertEqual((len(logs.output), self.copies(), Answer.objects.count()), (3, [], 5))

    def test_only_a_sound_copy_is_recommended(self):
        self.damaged_copies()
        with (
            self.migrating(lambda: self.screen.answers.all().delete()),
            self.assertRaises(CommandError) as failure,
        ):
            run("upgrade")
        (named,) = [copy for copy in self.copies() if str(copy) in str(failure.exception)]
        empty_the_site()
        self.assertIn("5 answers", run("restore", named))

    def test_a_newer_versions_database_is_left_alone(self):
        later = MigrationRecorder.Migration.objects.create(app="studies", name="9999_later")
        self.addCleanup(later.delete)
        with self.assertRaisesRegex(CommandError, "newer Crowdsite"):
            run("upgrade")
