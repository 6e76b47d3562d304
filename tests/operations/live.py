"""A real site with both kinds of study, and people who answer them while a test does its worst."""

import re
import sys
from contextlib import ExitStack, contextmanager
from unittest import SkipTest, TestCase

from mining.engine.choosing import QUOTA
from tests.needs import need, need_package, need_program

if sys.platform != "linux":
    raise SkipTest("needs Linux")

from benchmarks.load.crowd import Crowd
from benchmarks.load.processes import Postgres, services, wait_for
from benchmarks.load.sites import Site

PEOPLE = 7
"""In each study: more than either quota lets hold one question."""
QUOTAS = {"habits": QUOTA, "screen": 5}
PLATFORM_ID = "secretperson"
STUDIES = [
    {"slug": "habits", "kind": "mining", "terms": [f"do thing {n}" for n in range(12)]},
    {
        "slug": "screen",
        "kind": "filtering",
        "items": [f"Item {n}" for n in range(1500)],
        "criteria": ["Is it one?", "Is it two?"],
        # Exactly five votes on each pair, so that the log shows if a quota was ever exceeded.
        "filtering": {"strategy": "fixed"},
    },
]


def need_services():
    need(Postgres.programs(), "PostgreSQL's server")
    need_program("redis-server")
    need_package("psycopg")
    need_package("gunicorn")


class LiveTest(TestCase):
    with_services = True

    @classmethod
    def setUpClass(cls):
        cls.services = None
        if cls.with_services:
            need_services()
            cls.services = cls.enterClassContext(services())
        cls.site = cls.enterClassContext(Site(cls.services))
        cls.links = {
            each["slug"]: cls.site.add_study({"title": "A study", "questions": 15, **each})
            for each in STUDIES
        }
        cls.accepted = {slug: {} for slug in cls.links}
        cls.sent = {slug: set() for slug in cls.links}

    @contextmanager
    def answering(self):
        """People answer before, during and after the block. Then all that is stored is checked."""
        with ExitStack() as stack:
            self.crowds = {
                slug: stack.enter_context(Crowd(self.site.port, link, pause=0.3)).start(PEOPLE)
                for slug, link in self.links.items()
            }
            stack.callback(self._note_answers)
            self.wait_for_answers()
            yield
            self.wait_for_answers()
        self.site.wait_for_scores()
        self.assert_intact()

    def _note_answers(self):
        for slug, crowd in self.crowds.items():
            crowd.stop()
            self.accepted[slug] |= crowd.accepted
            self.sent[slug] |= crowd.sent

    def wait_for_answers(self, more=2 * PEOPLE):
        goals = [(crowd, len(crowd.accepted) + more) for crowd in self.crowds.values()]
        wait_for(lambda: all(len(c.accepted) >= goal for c, goal in goals), "more answers")

    def wait_for_recomputes(self):
        """Until the scores have seen every answer that is stored now."""
        heads = dict(self.site.sql("SELECT study_id, head FROM studies_ledger"))
        cursors = "SELECT study_id, cursor FROM studies_ledger"
        wait_for(lambda: all(at >= heads[pk] for pk, at in self.site.sql(cursors)), "recomputes")

    def errors(self):
        return {error for crowd in self.crowds.values() for error in list(crowd.errors)}

    def assert_intact(self, site=None):
        studies = (site or self.site).call("tests.operations.audit.audit")
        self.assertEqual(studies.keys(), self.links.keys())
        for slug, found in studies.items():
            numbers, leases, said = zip(*found["answers"], strict=True)
            self.assertEqual(list(numbers), list(range(1, found["head"] + 1)))
            self.assertEqual({len(set(leases)), found["spent"], found["ended_leases"]}, {len(said)})
            self.assertEqual(self.accepted[slug].keys() - leases, set(), "Answers were lost.")
            self.assertEqual(set(leases) - self.sent[slug], set(), "Nobody sent these.")
            # Each choice that was sent is stored as one value, and no other choice as that one.
            stored = dict(zip(leases, said, strict=True))
            pairs = {
                (form.get("vote") or form["frequency"], stored[lease])
                for lease, form in self.accepted[slug].items()
            }
            self.assertEqual({len(set(side)) for side in zip(*pairs, strict=True)}, {len(pairs)})
            self.assertNotIn(None, said)
            self.assertLessEqual(found["most_held"], QUOTAS[slug])
            self.assertEqual(found["error"], "")
        self.assert_discreet()

    def assert_discreet(self):
        logs = self.site.logs()
        if not self.services:  # `serve` prints the links for the researcher.
            logs = re.sub(r"(?s)Crowdsite is running.*?to stop\.", "", logs)
        self.assertEqual(re.findall(rf".*(?:[0-9a-f]{{32}}|{PLATFORM_ID}|do thing).*", logs), [])
