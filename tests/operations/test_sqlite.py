"""Which SQLite is used, and how its log is kept safe in the versions with the WAL-reset bug."""

import random
import re
import sqlite3
import time
from importlib.util import find_spec
from pathlib import Path
from unittest import mock, skipUnless

from django.db import connection
from django.test import SimpleTestCase
from django.test.utils import CaptureQueriesContext

from crowdsite.database.sqlite import gaps, wal
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from crowdsite.studies.workers import jobs, scrubbing
from tests.site import SiteTest, Visitor, at_once, filtering_study


def pragma(name):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {name}").fetchone()[0]


def stored(suffix=""):
    return Path(f"{connection.settings_dict['NAME']}{suffix}").read_bytes()


class Versions(SimpleTestCase):
    def test_the_versions_with_the_bug(self):
        affected = [(3, 40, 1), (3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]
        mended = [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 54, 1)]
        for version in affected + mended:
            with mock.patch.object(sqlite3, "sqlite_version_info", version):
                self.assertEqual(wal.has_reset_bug(), version in affected, version)


@skipUnless(connection.vendor == "sqlite", "needs SQLite")
class Connections(SiteTest):
    @skipUnless(find_spec("pysqlite3"), "pysqlite3 has no wheel for this platform")
    def test_django_uses_a_mended_version_with_its_own_checkpoints(self):
        with connection.cursor() as cursor:
            version = cursor.execute("SELECT sqlite_version()").fetchone()[0]
        self.assertGreaterEqual(tuple(map(int, version.split("."))), (3, 51, 3))
        self.assertEqual((pragma("journal_mode"), pragma("wal_autocheckpoint")), ("wal", 1000))

    def test_commits_pass_the_drives_cache_and_deleted_rows_are_zeroed(self):
        self.assertEqual((pragma("fullfsync"), pragma("secure_delete")), (1, 1))


@skipUnless(connection.vendor == "sqlite", "needs SQLite")
class WithTheBug(SiteTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(connection.close)
        self.enterContext(mock.patch.object(wal, "has_reset_bug", return_value=True))
        self.enterContext(mock.patch.object(wal, "PATIENCE", 0.3))
        connection.close()
        self.study = filtering_study(title="Zq5 first title")

    def test_every_checkpoint_is_ours_and_keeps_writers_out(self):
        self.assertEqual((pragma("journal_mode"), pragma("wal_autocheckpoint")), ("wal", 0))
        self.assertNotIn(b"Zq5 first", stored())
        met = []

        def try_writing(execute, sql, *rest):
            other = sqlite3.connect(connection.settings_dict["NAME"], timeout=0)
            with self.assertRaisesRegex(sqlite3.OperationalError, "locked"):
                other.execute("BEGIN IMMEDIATE")
            other.close()
            met.append(sql)
            return execute(sql, *rest)

        with connection.execute_wrapper(try_writing):
            wal.keep_short(connection)
            self.assertIn(b"Zq5 first", stored())
            self.assertTrue(wal.empty(connection))
        self.assertEqual(met, ["PRAGMA wal_checkpoint(PASSIVE)"] * 2)

    def test_the_log_is_emptied_once_no_reader_needs_it(self):
        with snapshot():
            Study.objects.get()
            at_once(lambda: Study.objects.update(title="Another"))
            self.assertEqual(at_once(lambda: wal.empty(connection)), [False])
            self.assertIn(b"Zq5 first", stored("-wal"))
        self.assertTrue(wal.empty(connection))
        self.assertNotIn(b"Zq5 first", stored("-wal"))

    def test_a_reader_holds_up_no_answer(self):
        visitor = Visitor(self.study)
        with snapshot():
            self.assertEqual(self.study.answers.count(), 0)
            at_once(visitor.answer)
        self.assertEqual(self.study.answers.count(), 1)


@skipUnless(connection.vendor == "sqlite", "needs SQLite")
class Scrubbing(SiteTest):
    """On rows of every length, with an index, that have grown, shrunk and moved between pages."""

    def setUp(self):
        super().setUp()
        self.other = sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)
        self.addCleanup(self.other.close)
        self.other.executescript(
            "PRAGMA secure_delete=ON; PRAGMA synchronous=OFF;"
            "CREATE TABLE shapes (id INTEGER PRIMARY KEY, name TEXT UNIQUE, body TEXT)"
        )
        self.addCleanup(self.other.execute, "DROP TABLE shapes")
        self.rng, self.rows, self.made = random.Random(5), {}, 0

    def stir(self, longest):
        self.other.execute("BEGIN")
        for _ in range(1500):
            self.made += 1
            row = self.rng.randrange(3000)
            mark, times = f"<{self.made:06}>", self.rng.randint(1, longest)
            self.rows[row] = f"{self.rng.random():.4f}{mark * min(times, 150)}", mark * times
            self.other.execute(
                "INSERT INTO shapes VALUES (?1, ?2, ?3) "
                "ON CONFLICT (id) DO UPDATE SET name = ?2, body = ?3",
                (row, *self.rows[row]),
            )
        for row in self.rng.sample(sorted(self.rows), len(self.rows) // self.rng.randint(2, 9)):
            self.other.execute("DELETE FROM shapes WHERE id = ?", [row])
            del self.rows[row]
        self.other.execute("COMMIT")

    def traces(self):
        living = {body[:8].encode() for _, body in self.rows.values()}
        return set(re.findall(rb"<\d{6}>", stored() + stored("-wal"))) - living

    def test_nothing_that_was_deleted_stays_and_nothing_else_changes(self):
        self.enterContext(mock.patch.object(gaps, "PAGES_A_STEP", 300))
        self.enterContext(mock.patch.object(wal, "HOLD_SECONDS", 0.001))
        for longest in (3, 40, 8, 700, 1):
            self.stir(longest)
            self.assertTrue(wal.empty(connection))
            self.assertTrue(self.traces(), "SQLite alone leaves none, so this shows nothing.")
            with CaptureQueriesContext(connection) as queries:
                jobs.run(scrubbing.order().pk)
            self.assertNotIn("VACUUM", [query["sql"] for query in queries])
            self.assertEqual((self.traces(), scrubbing.is_unfinished()), (set(), False))
            # The other connection had those pages in memory, and now writes each of them again.
            self.other.execute("UPDATE shapes SET body = body || ' '")
            self.other.execute("UPDATE shapes SET body = rtrim(body)")
            self.assertEqual(self.traces(), set())
        found = self.other.execute("SELECT * FROM shapes")
        self.assertEqual({row: tuple(rest) for row, *rest in found}, self.rows)
        self.assertEqual(pragma("integrity_check"), "ok")

    def test_others_write_between_its_steps(self):
        self.stir(40)
        gone, rows = self.traces(), iter(range(3000, 10**6))

        def write(done, total):
            self.other.execute("PRAGMA busy_timeout=0")
            self.other.execute("INSERT INTO shapes VALUES (?1, ?1, ?2)", [next(rows), "x" * 900])
            self.other.execute("DELETE FROM shapes WHERE id % 97 = ?", [done % 97])

        with mock.patch.object(gaps, "PAGES_A_STEP", 20), mock.patch.object(time, "sleep"):
            gaps.zero(connection, write)
        self.assertTrue(wal.empty(connection))
        self.assertEqual((self.traces() & gone, pragma("integrity_check")), (set(), "ok"))
        self.assertGreater(next(rows), 3010)
