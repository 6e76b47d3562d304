"""Suggesting merges, and deciding waiting terms a group at a time."""

from datetime import timedelta
from unittest import SkipTest, mock

from django.test import SimpleTestCase, override_settings
from django.utils import timezone

from crowdsite.studies.participants import erasure
from crowdsite.studies.workers import jobs
from mining.analysis import encoder, likeness
from mining.analysis.likeness import Wording
from mining.analysis.opposites import conflict
from mining.design import moderation, suggesting
from mining.models import Term
from tests.site import Researcher, SiteTest, Visitor, mining_study, scores_stopped


def grouped(texts, approved=(), language="en", vectors=None):
    every = [*approved, *texts]
    vectors = vectors or [None] * len(every)
    wordings = [Wording(n, *each) for n, each in enumerate(zip(every, vectors, strict=True), 1)]
    known = [each._replace(counts_as=each.id) for each in wordings[: len(approved)]]
    found = likeness.groups(wordings[len(approved) :], known, language)
    return [[every[n - 1] for n in (group.head, *group.members)] for group in found]


class Likeness(SimpleTestCase):
    def test_spelling_groups_slips_and_keeps_other_things_apart(self):
        typed = ["drink coffee", "drink tea", "Drink a cofee!", "eat choclate", "drink beer", "🙂"]
        self.assertEqual(
            grouped([*typed, "?", "!"], approved=["eat chocolate"]),
            [
                ["drink coffee", "Drink a cofee!"],
                ["drink tea"],
                ["eat chocolate", "eat choclate"],
                *(["drink beer"], ["🙂"], ["?"], ["!"]),
            ],
        )

    def test_opposites_are_kept_apart_whatever_their_vectors_say(self):
        for language, one, other in (
            ("en", "drink coffee", "do not drink coffee"),
            ("en", "drink coffee", "don’t drink coffee"),
            ("en", "go to bed late", "go to bed early"),
            ("en", "feel unwell", "feel well"),
            ("en", "sleep for 5 hours", "sleep for nine hours"),
            ("de", "stehe früh auf", "stehe spät auf"),
            ("de", "trinke morgens einen Kaffee", "trinke morgens keinen Kaffee"),
            ("es", "bebo café por la mañana", "no bebo café por la mañana"),
            ("he", "שותה קפה בבוקר", "לא שותה קפה בבוקר"),
        ):
            with self.subTest(other):
                found = grouped([one, other], language=language, vectors=[b"ab", b"ab"])
                self.assertEqual(found, [[one], [other]])
        self.assertFalse(conflict("skip breakfast", "don't eat breakfast", "en"))
        self.assertFalse(conflict("sleep 5 hours", "sleep five hours", "en"))

    def test_no_chain_of_near_terms_makes_a_group(self):
        vectors = [bytes([100, 0]), bytes([87, 50]), bytes([50, 87])]  # 30 degrees apart
        self.assertEqual(
            grouped(["tea", "cocoa", "beer"], vectors=vectors), [["tea", "cocoa"], ["beer"]]
        )

    def test_a_large_group_is_split_and_loses_nobody(self):
        found = grouped([f"nap{'!' * n}" for n in range(1, 13)], approved=["nap"])
        self.assertEqual([len(group) for group in found], [10, 4])

    def test_the_real_model_groups_by_meaning(self):
        if not encoder.is_installed():
            raise SkipTest("needs the meaning extra")
        from huggingface_hub import try_to_load_from_cache

        if not try_to_load_from_cache(encoder.MODEL, encoder.WEIGHTS, revision=encoder.REVISION):
            raise SkipTest("needs the model, which benchmarks.mining.merges downloads")
        texts = ["watch television", "drink coffee", "watch TV", "do not drink coffee", "é" * 200]
        found = grouped(texts, vectors=encoder.Encoder().vectors(texts))
        self.assertEqual(found, [[texts[0], texts[2]], [texts[1]], [texts[3]], [texts[4]]])


class GroupTest(SiteTest):
    def start(self, *typed, **document):
        self.study = mining_study(terms=["feel cold"], mining={"open_share": 1}, **document)
        with scores_stopped():
            for text in typed:
                Visitor(self.study).volunteer("feel cold", text)
        self.me = Researcher(self.study).open("mining:queue")

    def ids(self, *texts):
        return [self.study.terms.get(text=text).pk for text in texts]

    def groups(self):
        found = suggesting.groups(self.study, list(moderation.queue(self.study)))
        return [[term.text for term in (group.head, *group.members)] for group in found]

    def meanings(self):
        terms = self.study.terms.filter(starting=False)
        return {t.text: t.merged_into.text if t.merged_into else t.status for t in terms}


class Deciding(GroupTest):
    TYPED = HEAD, SLIP, OTHER = ("wear a jumper", "wear jumper", "wear a bumper")

    def setUp(self):
        super().setUp()
        self.start(*self.TYPED)
        self.members = self.ids(self.SLIP, self.OTHER)

    def press(self, label, *ticked, tab=None, **fields):
        return (tab or self.me).press(label, offered=self.members, also=self.ids(*ticked), **fields)

    def test_a_group_is_one_decision_and_a_term_taken_out_stays_out(self):
        self.assertEqual(self.groups(), [list(self.TYPED)])
        self.assertEqual(set(self.meanings().values()), {"waiting"})
        again = self.me.other_tab()
        self.press("Approve and merge", self.SLIP)
        decided = {self.HEAD: "approved", self.SLIP: self.HEAD, self.OTHER: "waiting"}
        self.assertEqual((self.meanings(), self.groups()), (decided, [[self.OTHER]]))
        repeated = self.press("Approve and merge", self.SLIP, tab=again)
        self.assertIn("sent twice, and done once", repeated.page.text)
        self.assert_equals_rebuild(self.study)
        self.me.press("Undo")
        self.assertEqual(set(self.meanings().values()), {"waiting"})

    def test_a_group_is_reworded_or_rejected_whole_and_a_stale_form_asks_first(self):
        stale = self.me.other_tab().refresh()
        self.press("Count them as this", self.SLIP, self.OTHER, wording="dress warmly")
        reworded = {**dict.fromkeys(self.TYPED, "dress warmly"), "dress warmly": "approved"}
        self.assertEqual(self.meanings(), reworded)
        refused = self.press("Reject these", self.SLIP, self.OTHER, tab=stale)
        self.assertIn("counts as “dress warmly”", refused.page.text)
        self.assertEqual((refused.response.status_code, self.meanings()), (409, reworded))
        self.me.press("Undo")
        self.press("Reject these", self.SLIP, self.OTHER)
        self.assertEqual(self.meanings(), dict.fromkeys(self.TYPED, "rejected"))

    def test_erasing_a_members_author_leaves_the_rest_of_the_decision(self):
        self.press("Use this wording", self.SLIP, self.OTHER)
        erasure.erase(self.study.participants.get(number=3), "")
        self.assertEqual(self.meanings(), {self.HEAD: self.SLIP, self.SLIP: "approved"})
        self.assertNotIn("bumper", self.me.open("history").page.source)
        self.assertNotIn("bumper", self.me.open("mining:queue").page.source)


@override_settings(MEANING_MODEL="no such folder")
class Meanings(GroupTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(encoder, "is_installed", lambda: True))
        self.model = self.enterContext(mock.patch.object(encoder, "Encoder"))
        self.model.return_value.vectors = lambda texts: [
            b"\0\x7f" if "cold" in text else b"\x7f\0" for text in texts
        ]

    def test_a_job_reads_them_and_they_are_erased_with_their_terms(self):
        with scores_stopped():
            self.start("nap", "doze")
            self.assertIn("by spelling, until", self.me.refresh().page.text)
        self.model.assert_not_called()
        self.assertEqual(
            (self.groups(), self.study.jobs.filter(name="meanings").count()),
            ([["nap"], ["doze"]], 1),
        )
        jobs.revive()
        self.assertIn("by meaning and spelling", self.me.refresh().page.text)
        self.assertEqual(self.groups(), [["nap", "doze"]])
        erasure.erase(self.study.participants.get(number=2), "")
        self.assertEqual(Term.objects.exclude(vector=None).count(), 2)

    def test_another_language_goes_by_spelling(self):
        self.start("schlafe", "döse", language="de")
        self.assertIn("knows only English", self.me.page.text)
        self.model.assert_not_called()

    def test_a_model_that_does_not_load_is_tried_again_later(self):
        self.model.side_effect = OSError
        with self.assertLogs("mining.design.meanings", "ERROR"):
            self.start("nap", "doze")
        self.model.side_effect = None
        self.assertIn("could not be loaded", self.me.refresh().page.text)
        self.study.jobs.update(heartbeat=timezone.now() - timedelta(hours=1))
        self.me.refresh()
        self.assertEqual(self.groups(), [["nap", "doze"]])
