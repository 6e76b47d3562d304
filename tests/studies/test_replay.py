"""Recomputing a bundle's results without the site."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

from django.core.management import CommandError, call_command

from crowdsite.bundle import Bundle
from crowdsite.studies.participants import people
from filtering.design import items
from mining.design import moderation
from tests.site import Researcher, SiteTest, Visitor, filtering_study, mining_study


class Replay(SiteTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def zipped(self, members, prefix=""):
        with zipfile.ZipFile(path := self.folder / "bundle.zip", "w") as archive:
            for name, content in members.items():
                archive.writestr(prefix + name, content)
        return path

    def replay(self, path):
        """What it prints, and its error if it fails."""
        out = io.StringIO()
        try:
            with self.assertNumQueries(0):
                call_command("replay", path, stdout=out)
        except CommandError as error:
            return out.getvalue(), str(error)
        return out.getvalue(), None

    def screening(self):
        study = filtering_study(items=4, questions=4, attention_checks=1)
        for vote in ("3", "2", "-3", "3", "0"):
            Visitor(study).answer(vote=vote).undo().finish(vote=vote)
        people.decide(study.participants.get(number=3), "leave_out", by="")
        items.override(study.all_items.get(number=2), "rejected", "Off topic", by="")
        return Researcher(study).bundle()

    def habits(self):
        study = mining_study(terms=["=tired", "a + b", "a", "b", "drink tea"], questions=6)
        for step in range(4):
            visitor = Visitor(study).volunteer("=tired", "have a cuppa")
            visitor.finish(frequency=str(4 + step), condition_1="a + b", outcome_1="waiting")
        moderation.count_as(study.terms.get(text="have a cuppa"), "drink tea", by="")
        people.decide(study.participants.get(number=2), "leave_out", by="")
        return Researcher(study).bundle()

    def test_results_follow_from_answers_and_decisions(self):
        for members in (self.screening(), self.habits()):
            printed, error = self.replay(self.zipped(members))
            self.assertIsNone(error, printed)
            self.assertIn("in format 2, from engine 3", printed)
            self.assertGreater(len(Bundle(self.folder / "bundle.zip").rows("results")), 3)

    def test_a_study_without_answers_replays(self):
        for study in (mining_study(), filtering_study(launch=False, items=0, criteria=0)):
            self.assertIsNone(self.replay(self.zipped(Researcher(study).bundle()))[1])

    def test_a_changed_result_answer_or_decision_is_shown(self):
        members = self.screening()
        decisions = json.dumps({**json.loads(members["decisions.json"]), "left_out": []})
        for name, content, shown in (
            (
                "results.csv",
                members["results.csv"].replace(b"Item 2,rejected", b"Item 2,kept"),
                "results.csv, item 2: decision is 'kept', and the answers give 'rejected'",
            ),
            ("results.csv", b"\r\n".join(members["results.csv"].splitlines()[:-1]), "is missing"),
            ("answers.csv", members["answers.csv"].replace(b',3,"Yes', b',-3,"Yes'), "chance_"),
            ("decisions.json", decisions, "votes_"),
        ):
            with self.subTest(shown):
                printed, error = self.replay(self.zipped({**members, name: content}))
                self.assertIn(shown, printed)
                self.assertIn("difference", error)

    def test_it_may_be_unpacked_zipped_again_or_sorted(self):
        members = self.screening()
        header, *lines = members["answers.csv"].split(b"\r\n")
        members["answers.csv"] = b"\r\n".join([header, *reversed(lines)])
        self.assertIsNone(self.replay(path := self.zipped(members, prefix="my study/"))[1])
        with zipfile.ZipFile(path) as archive:
            archive.extractall(self.folder)
        self.assertIsNone(self.replay(self.folder / "my study")[1])

    def test_a_damaged_bundle_gets_a_message_with_the_place(self):
        members = self.screening()
        answers, manifest = members["answers.csv"], json.loads(members["manifest.json"])
        decisions = json.loads(members["decisions.json"])
        for name, content, message in (
            ("answers.csv", answers.replace(b",vote,", b",choice,"), "has no column vote"),
            ("answers.csv", answers.replace(b',2,"Yes', b',two,"Yes'), "vote cannot be 'two'"),
            ("answers.csv", answers.replace(b',2,"Yes', b',9,"Yes'), "in answers.csv does not fit"),
            ("answers.csv", b"\xff\xfe", "answers.csv in"),
            ("decisions.json", "{}", "decisions.json has no items."),
            ("decisions.json", json.dumps({**decisions, "criteria": []}), "does not fit"),
            (
                "decisions.json",
                json.dumps({**decisions, "known": [[1, 1, "maybe"]]}),
                "decisions.json: known.0.2 must be 'yes' or 'no', not 'maybe'.",
            ),
            (
                "study.toml",
                members["study.toml"].replace(b'"bayes"', b'"guess"'),
                "study.toml: strategy must be one of",
            ),
            ("manifest.json", json.dumps({**manifest, "tables": 3}), "zip: tables must be"),
            ("study.toml", "kind = ", "study.toml in"),
            ("manifest.json", json.dumps({**manifest, "format": 99}), "A newer Crowdsite"),
            ("manifest.json", json.dumps({**manifest, "kind": "os"}), "does not know"),
            ("manifest.json", "[]", "manifest.json in"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.replay(self.zipped({**members, name: content}))[1])
        del members["answers.csv"]
        self.assertIn("has no answers.csv", self.replay(self.zipped(members))[1])
        self.assertIn("does not exist", self.replay(self.folder / "none.zip")[1])
        self.assertIn("is not a zip file", self.replay(Path(__file__))[1])

    def test_rows_keep_their_types(self):
        bundle = Bundle(self.zipped(self.screening()))
        result, answer = bundle.rows("results")[0], bundle.rows("answers")[0]
        self.assertEqual((result["item"], result["id"], result["overridden"]), (1, "001", False))
        self.assertEqual((answer["vote"], answer["undone"], answer["correct"]), (3, True, None))
        self.assertIsInstance(result["probability"], float)
