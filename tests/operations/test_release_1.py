"""What release 1 stored still opens. tests/releases/make_1.py says what its files hold."""

import io
import json
import math
import re
import shutil
import sqlite3
import tomllib
import zipfile
from contextlib import closing
from html import unescape
from pathlib import Path
from unittest import mock, skipUnless
from urllib.parse import urljoin, urlsplit

from django.conf import global_settings, settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import SimpleTestCase
from django.urls import resolve, reverse
from django.utils import timezone
from PIL import Image

from crowdsite.analysis import ENGINE_VERSION
from crowdsite.bundle import Bundle
from crowdsite.replay import TOLERANCE, differences
from crowdsite.studies.answers import asking, offers
from crowdsite.studies.models import Lease, Study
from crowdsite.studies.results import recomputing
from filtering.models import Known, Setup, Vote
from filtering.results import sources
from mining.design import term_log
from mining.models import Term
from tests.operations.test_backups import run
from tests.pages import Form
from tests.site import Person, Researcher, SiteTest, Visitor, expire_leases, rows_of

FILES = Path(__file__).resolve().parent.parent / "releases" / "1"
FACTS = json.loads((FILES / "facts.json").read_text(encoding="utf-8"))
ON_SQLITE = connection.vendor == "sqlite"
STALE = {"correct"}
"""Release 1 went on marking votes by a known answer that had since been corrected."""
HIDDEN = ("frequency", "frequency_option", "confidence", "confidence_option")
"""Release 1 exported these while a confirmation was still blind."""
HABITS = [slug for slug in FACTS["studies"] if slug.endswith("-habits")]
"""Today's engine gives other estimates from their answers."""


def heard(rules):
    """How many people answered about each rule, and how many named it."""
    counts = {row["rule"]: (row["people"], row["mentions"]) for row in rules}
    return {rule: each for rule, each in counts.items() if each != ("0", "0")}


def said_then(slug):
    """The tables that release 1 exported."""
    with zipfile.ZipFile(FILES / f"{slug}.zip") as bundle:
        names = (name for name in bundle.namelist() if name.endswith(".csv"))
        return {name: rows_of(bundle.read(name)) for name in names}


def is_same(then, now):
    """Another processor can round an estimate's last digit the other way."""
    if then != now and all(re.fullmatch(r"-?\d+\.\d+|-?[\d.]+e-\d+", each) for each in (then, now)):
        return math.isclose(float(then), float(now), abs_tol=TOLERANCE)
    return then == now


def as_far_as(then, now):
    """Today's document, without the keys that release 1's did not have."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now.get(key)) for key in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def body(response):
    return b"".join(response) if response.streaming else response.content


class Owner(Researcher):
    """The account that ran the studies."""

    def __init__(self, slug):
        Person.__init__(self)
        self.study = Study.objects.get(slug=slug)
        self.client.force_login(User.objects.get(username=FACTS["researcher"]["username"]))


class Returning(Visitor):
    """A browser that has been open since release 1."""

    def __init__(self, saved):
        Person.__init__(self)
        self.client.cookies.load(saved["cookies"])
        self.address, self.study = saved["address"], Study.objects.get(slug=saved["study"])
        self.answers = self.study.answers.filter(participant__number=saved["participant"])

    def answer(self, **fields):
        if "option" in self.page.question.required:
            fields["option"] = Lease.objects.get(token=self.lease).wording["wanted"]
        return super().answer(**fields)


class OldSite(SiteTest):
    def setUp(self):
        super().setUp()
        # Each test meets the same studies, which must not be remembered from the last.
        self.enterContext(mock.patch.object(recomputing, "_folds", {}))
        offers._page_of_offers.cache_clear()
        self.addCleanup(shutil.rmtree, settings.MEDIA_ROOT, ignore_errors=True)

    def upgrade(self, upgraded=None):
        """Put release 1's database in the place of the suite's, until the test ends.

        With `upgraded`, a copy of what this left before takes its place.
        """
        connection.ensure_connection()
        own = self.enterContext(closing(sqlite3.connect(":memory:")))
        connection.connection.backup(own)
        self.addCleanup(self.load, own)
        with zipfile.ZipFile(FILES / "data.zip") as archive:
            uploads = [name for name in archive.namelist() if name.startswith("uploads/")]
            archive.extractall(settings.DATA, uploads)
            file = Path(archive.extract("crowdsite.sqlite3", settings.DATA / "release-1"))
        with closing(sqlite3.connect(file)) as old:
            self.load(upgraded or old)
        shutil.rmtree(file.parent)
        if not upgraded:
            run("upgrade")

    def load(self, database):
        connection.ensure_connection()
        database.backup(connection.connection)
        connection.close()

    def restore(self):
        self.addCleanup(call_command, "migrate", verbosity=0)
        run("restore", FILES / "backup.zip")

    def assert_exports_are_as_then(self, names):
        for slug in FACTS["studies"]:
            then, now = said_then(slug), Owner(slug).bundle()
            for row in () if "confirmation.csv" in then else then["answers.csv"]:
                if row["purpose"] == "confirm":
                    row.update(dict.fromkeys(HIDDEN, ""))
            self.assertEqual("confirmation.csv" in now, "confirmation.csv" in then, slug)
            for name in then.keys() & names:
                with self.subTest(study=slug, table=name):
                    if name == "results.csv" and slug in HABITS:
                        self.assertEqual(heard(rows_of(now[name])), heard(then[name]))
                        continue
                    pairs = enumerate(zip(then[name], rows_of(now[name]), strict=True), 2)
                    changed = [
                        (number, column, cell, new.get(column))
                        for number, (old, new) in pairs
                        for column, cell in old.items()
                        if column not in new or not (column in STALE or is_same(cell, new[column]))
                    ]
                    self.assertEqual(changed, [])


class Opening(OldSite):
    def assert_is_whole(self):
        executor = MigrationExecutor(connection)
        self.assertEqual(executor.migration_plan(executor.loader.graph.leaf_nodes()), [])
        lost = {}
        with connection.cursor() as cursor:
            for table, then in FACTS["rows"].items():
                cursor.execute(f"SELECT COUNT(*) FROM {connection.ops.quote_name(table)}")
                if (now := cursor.fetchone()[0]) < then:
                    lost[table] = (then, now)
        self.assertEqual(lost, {})
        self.assert_exports_are_as_then(
            {"results.csv", "confirmation.csv", "answers.csv", "participants.csv"}
        )
        owner = Owner("running-pictures")
        items = owner.study.all_items.exclude(image="")
        self.assertEqual(len(items), 12)
        for item in items:
            image = body(owner.client.get(owner.url("filtering:image", item.image)))
            self.assertEqual(Image.open(io.BytesIO(image)).size, (24, 16))

    @skipUnless(ON_SQLITE, "the data folder holds an SQLite database")
    def test_the_data_folder_upgrades_with_every_row_and_image(self):
        self.upgrade()
        self.assert_is_whole()
        self.assertEqual(list(settings.DATA.glob("before-upgrade-*")), [])

    def test_the_backup_restores_with_every_row_and_image(self):
        self.restore()
        self.assert_is_whole()


class GoingOn(OldSite):
    """On the upgraded data folder, or on PostgreSQL from the backup."""

    started = None

    def setUp(self):
        super().setUp()
        self.upgrade(self.started) if ON_SQLITE else self.restore()
        recomputing.wake_laggards()  # As a site does when it starts.
        if ON_SQLITE and not self.started:
            GoingOn.started = self.enterClassContext(closing(sqlite3.connect(":memory:")))
            self.addClassCleanup(setattr, GoingOn, "started", None)
            connection.connection.backup(self.started)

    def test_a_rebuild_from_the_answers_gives_the_same_results_and_verdicts(self):
        for slug in FACTS["studies"]:
            run("study", "rebuild", slug)
        self.assert_exports_are_as_then({"results.csv", "confirmation.csv"})

    def test_each_history_says_once_that_the_estimates_were_recomputed(self):
        for slug in FACTS["studies"]:
            run("study", "rebuild", slug)
            line = (
                f"The estimates were recomputed by engine {ENGINE_VERSION}, in place of engine 1."
            )
            self.assertEqual(Owner(slug).bundle()["changes.csv"].decode().count(line), 1)

    def test_the_researcher_signs_in_with_the_old_password_and_owes_the_same_bonuses(self):
        with self.settings(PASSWORD_HASHERS=global_settings.PASSWORD_HASHERS):
            home = Person().visit(reverse("home")).submit("username", **FACTS["researcher"])
        for slug in FACTS["studies"]:
            self.assertIn(f"/studies/{slug}/", home.page.source)
        for slug, bonuses in FACTS["bonuses"].items():
            self.assertEqual(Owner(slug).download("prolific-bonuses.csv").decode().split(), bonuses)

    def test_every_page_and_download_of_every_study_opens(self):
        opened = set()
        for slug in FACTS["studies"]:
            opened |= self.walk(Owner(slug))
        deep = {"mining:rule", "filtering:item", "filtering:image", "erase", "report.html"}
        self.assertEqual(deep - opened, set())

    def walk(self, owner):
        """Follow the study's links, to one page of each sort and to each download."""
        home, opened = owner.url("findings"), set()
        waiting = [home, owner.url("rehearse")]
        while waiting:
            match = resolve(urlsplit(address := waiting.pop()).path)
            sort = match.kwargs["name"] if match.view_name == "download" else match.view_name
            if sort in opened:
                continue
            opened.add(sort)
            response = owner.client.get(address, follow=True)
            self.assertEqual((address, response.status_code), (address, 200))
            content = body(response)
            if response["Content-Type"].startswith("text/html"):
                for link in re.findall(r'(?:href|src)="([^"]*)"', content.decode()):
                    if (link := urljoin(address, unescape(link))).startswith(home):
                        waiting.append(link)
        return opened

    def test_a_launched_screening_goes_on_reading_every_item(self):
        setups = Setup.objects.exclude(study__state="draft")
        self.assertEqual(set(setups.values_list("use_text", "find_percent")), {(False, 100)})

    def test_votes_are_graded_by_the_known_answers_as_they_were_corrected(self):
        votes = Vote.objects.filter(criterion__retired=False).exclude(value=0)
        graded = {
            (vote.answer.correct, (vote.value > 0) == (known.answer == "yes"))
            for known in Known.objects.all()
            for vote in votes.filter(item=known.item, criterion=known.criterion)
        }
        self.assertEqual(graded - {(False, False)}, {(True, True)})

    def test_its_imports_are_a_search_with_citations_and_the_same_counts(self):
        study = Study.objects.get(slug="audited-abstracts")
        ((search, counts, _),) = sources.by_search(study)
        self.assertEqual((counts.identified, counts.duplicates, counts.to_screen), (41, 1, 40))
        self.assertEqual({item.citation.year for item in search.records.all()}, {"2020"})

    def test_its_decisions_on_terms_give_its_terms_when_they_are_replayed(self):
        before = list(Term.objects.order_by("pk").values())
        for study in Study.objects.filter(kind="mining"):
            term_log.replay(study)
        self.assertEqual(list(Term.objects.order_by("pk").values()), before)

    def test_links_that_were_handed_out_still_work(self):
        for slug, address in FACTS["shared"].items():
            self.assertIn(Study.objects.get(slug=slug).title, Person().visit(address).page.text)
        reader = Visitor(address=FACTS["unused_personal_link"]).answer()
        self.assertIn("Question 2 of 8", reader.page.text)

    def test_people_in_mid_sitting_send_the_form_they_held_and_go_on_to_the_end(self):
        for study in Study.objects.all():
            expire_leases(study)
        for name, held in FACTS["mid_sitting"].items():
            with self.subTest(name):
                person = Returning(held)
                person.send(Form({"action": held["action"]}, held["hidden"]), **held["filled"])
                self.assertEqual(person.response.status_code, 200)
                answer = person.answers.get(lease__token=held["hidden"]["lease"])
                self.assertFalse(answer.undone)
                self.assertTrue(person.finish().page.is_finished)
                participant = person.study.participants.get(number=held["participant"])
                self.assertEqual(participant.exit, "finished")
                self.assert_equals_rebuild(person.study)

    def test_a_question_that_is_still_held_is_shown_again_with_its_image(self):
        held = FACTS["mid_sitting"]["vote"]
        Lease.objects.filter(outcome="").update(expires=timezone.now() + asking.LEASE)
        person = Returning(held).refresh()
        self.assertEqual(person.lease, held["hidden"]["lease"])
        image = body(person.client.get(person.page.find(r'<img src="([^"]+)"')))
        self.assertEqual(Image.open(io.BytesIO(image)).size, (24, 16))

    def test_those_who_finished_see_their_exit_again_and_withdraw_with_the_old_code(self):
        for slug, saved in FACTS["finished"].items():
            with self.subTest(slug):
                person = Returning(saved).refresh()
                self.assertEqual(
                    (person.page.exit, person.page.withdrawal_code), (saved["exit"], saved["code"])
                )
                theirs, everyones = person.answers.count(), person.study.answers.count()
                self.assertGreater(theirs, 0)
                elsewhere = Person().visit(saved["withdraw_at"]).submit("code", code=saved["code"])
                self.assertIn("have been deleted", elsewhere.submit("sure", sure="1").page.text)
                self.assertEqual(person.study.answers.count(), everyones - theirs)
                self.assertFalse(person.study.participants.filter(number=saved["participant"]))
                self.assert_equals_rebuild(person.study)

    def test_each_sort_of_decision_on_a_term_can_still_be_undone(self):
        owner = Owner("running-habits")
        for term, status in {
            "hum": "waiting",
            "buy cheap watches": "waiting",
            "have a cuppa": "waiting",
            "put on jumpr": "waiting",
            "take a bth": "approved",
            "tak a bth": "waiting",
        }.items():
            with self.subTest(term):
                ending = " as" if owner.study.terms.get(text=term).merged_into else "."
                self.assertNotEqual(owner.study.terms.get(text=term).status, status)
                owner.open("mining:queue").press("Undo", beside=f"“{term}”" + ending)
                self.assertEqual(owner.study.terms.get(text=term).status, status)
        self.assert_equals_rebuild(owner.study)


class StudyFiles(SiteTest):
    def test_they_import_launch_and_keep_their_design(self):
        for kind in ("mining", "filtering"):
            with self.subTest(kind):
                run("study", "import", file := FILES / f"{kind}.toml")
                then = tomllib.loads(file.read_text(encoding="utf-8"))
                owner = Researcher(Study.objects.get(kind=kind))
                now = tomllib.loads(owner.download("study.toml").decode())
                del then["format"]
                lines = [
                    " | ".join([each["text"], *each.get("options", [])])
                    for each in now.get("questionnaire", [])
                ]
                self.assertEqual(lines, then.pop("background", []))
                self.assertEqual(as_far_as(then, now), then)
                owner.open("recruit").submit("platform", exit_finished="PAID")
                owner.press("Launch")
                self.assertEqual(Study.objects.get(kind=kind).state, "open")


class Bundles(SimpleTestCase):
    def test_they_replay(self):
        for slug in set(FACTS["studies"]) - set(HABITS):
            with self.subTest(slug):
                self.assertIn("Its results match", run("replay", FILES / f"{slug}.zip"))

    def test_other_estimates_are_put_down_to_the_engines_and_verdicts_stay(self):
        for slug in HABITS:
            with self.subTest(slug):
                said, file = io.StringIO(), FILES / f"{slug}.zip"
                with self.assertRaisesRegex(CommandError, f"This is engine {ENGINE_VERSION}"):
                    call_command("replay", file, stdout=said)
                self.assertIn("from engine 1", said.getvalue())
                tables = {each.partition(",")[0] for each in differences(Bundle(file))}
                self.assertEqual(tables, {"results.csv"})
