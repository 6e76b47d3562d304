"""Answers that share a commit."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from functools import partial
from unittest import mock, skipUnless

from django.db import OperationalError, connection, connections, transaction
from django.test import TransactionTestCase

from crowdsite.database.sqlite import waiting, wal
from crowdsite.server import rounds
from crowdsite.server.writers import writing
from crowdsite.studies.models import Job


def stored():
    """As another process would find it."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        return [name for (name,) in other.execute("SELECT name FROM studies_job ORDER BY id")]


def store(name):
    with writing():
        Job.objects.create(name=name)
    return name


@skipUnless(connection.vendor == "sqlite", "PostgreSQL commits each answer on its own.")
class SharedCommits(TransactionTestCase):
    def serve(self, *calls, queues=None):
        """Each result, with what was stored when it was given."""

        async def main():
            served = rounds.Rounds(has_failed=lambda result: result == "failed")

            async def one(call, queue):
                (result,) = await asyncio.gather(served.submit(call, queue), return_exceptions=True)
                return result, stored()

            found = await asyncio.gather(*map(one, calls, queues or "a" * len(calls)))
            await served.submit(connections.close_all, "a")
            return found

        return asyncio.run(main())

    def test_no_reply_leaves_before_the_one_commit(self):
        found = self.serve(partial(store, "a"), partial(store, "b"), stored)
        self.assertEqual(found, [("a", ["a", "b"]), ("b", ["a", "b"]), ([], ["a", "b"])])

    def test_a_failure_takes_no_other_answer_with_it(self):
        def loses_the_transaction():
            """As SQLite does when the disk is full."""
            try:
                with writing():
                    connection.connection.rollback()
                    raise OperationalError
            except OperationalError:
                return "unnoticed"

        def loses_it_behind_djangos_back():
            connection.connection.rollback()

        losing = (loses_the_transaction, loses_it_behind_djangos_back)
        for failing in (lambda: 1 / 0, lambda: "failed", *losing):
            Job.objects.all().delete()
            found = self.serve(partial(store, "a"), failing, partial(store, "b"))
            self.assertEqual((found[0], found[2]), (("a", ["a", "b"]), ("b", ["a", "b"])))

    def test_a_commit_that_fails_acknowledges_nothing(self):
        def dangling():
            with writing():
                Job.objects.create(name="bad", study_id=999)  # Only the commit finds out.
            return "bad"

        good, bad = self.serve(partial(store, "a"), dangling)
        self.assertEqual(good, ("a", ["a"]))
        self.assertIsInstance(bad[0], Exception)

    def test_what_follows_a_commit_is_done_once(self):
        woken = mock.Mock()

        def wakes():
            with writing():
                transaction.on_commit(woken)
            return ""

        self.serve(wakes, lambda: "failed")
        woken.assert_called_once()

    def test_a_small_study_does_not_wait_behind_a_large_ones_crowd(self):
        names = ["busy"] * 3 * rounds.REQUESTS + ["small"]
        *_, (_, so_far) = self.serve(*(partial(store, name) for name in names), queues=names)
        self.assertEqual(so_far.index("small"), 1)
        self.assertLess(len(so_far), len(names))

    def test_a_writer_waits_for_another_process_but_not_for_ever(self):
        path = connection.settings_dict["NAME"]
        other = self.enterContext(closing(sqlite3.connect(path, check_same_thread=False)))
        other.execute("BEGIN IMMEDIATE")
        with mock.patch.dict(connection.settings_dict["OPTIONS"], timeout=0.02):
            self.assertRaises(OperationalError, store, "a")
        threading.Timer(0.05, other.rollback).start()
        store("b")
        self.assertEqual(stored(), ["b"])

    def test_every_sort_of_write_tries_often_enough_to_find_a_short_gap(self):
        path = connection.settings_dict["NAME"]
        other = self.enterContext(closing(sqlite3.connect(path)))

        def hold_the_log():
            with wal.all_in_file(connection, bool):
                pass

        plain = partial(Job.objects.create, name="plain")
        for write in (plain, transaction.atomic(plain), partial(store, "a"), hold_the_log):
            other.execute("BEGIN IMMEDIATE")
            # The lock is free only from the first pause on, which SQLite's own wait never reaches.
            clock = mock.Mock(monotonic=lambda: 0, sleep=lambda _: other.rollback())
            with mock.patch.object(waiting, "time", clock):
                write()
            self.assertFalse(other.in_transaction)
        self.assertEqual(stored(), ["plain", "plain", "a"])
        with connection.cursor() as cursor:
            self.assertLess(cursor.execute("PRAGMA busy_timeout").fetchone()[0], 10)
