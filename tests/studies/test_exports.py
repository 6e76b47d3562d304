"""What comes out is what went in."""

import io
import json
import os
import tempfile
import tomllib
import zipfile
from contextlib import redirect_stderr
from pathlib import Path
from unittest import mock

from django.core.management import call_command
from python_calamine import CalamineWorkbook
from rich.console import Console

from crowdsite.files.writers import ESCAPE_NOTE
from crowdsite.studies.design import studyfile
from tests.site import (
    Researcher,
    SiteTest,
    Visitor,
    at_once,
    filtering_study,
    mining_study,
    rows_of,
)

AWKWARD = ["=1+1", 'a, "b"\n第二行', "'quoted", "-3", "<b>$x$</b>"]


class Exports(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(items=[{"id": "007", "title": t} for t in AWKWARD], criteria=1)
        self.researcher = Researcher(self.study)

    def test_text_survives_and_stays_text_while_a_vote_stays_a_number(self):
        Visitor(self.study).finish(vote="-3")
        self.assertEqual([row["title"] for row in self.researcher.table("results.csv")], AWKWARD)
        raw = self.researcher.download("answers.csv").decode()
        self.assertIn(",'=1+1,", raw)
        self.assertEqual(raw.count(",false,-3,"), len(AWKWARD))
        workbook = CalamineWorkbook.from_filelike(
            io.BytesIO(self.researcher.download("answers.xlsx"))
        )
        header, *rows = workbook.get_sheet_by_index(0).to_python()
        cells = {
            (row[header.index("id")], row[header.index("title")], row[header.index("vote")])
            for row in rows
        }
        self.assertEqual(cells, {("007", title, -3) for title in AWKWARD})

    def test_the_study_file_keeps_any_character(self):
        text = "".join(map(chr, range(1, 300))) + '\\u007f """\n[[items]]\u2028😀'
        self.study.all_items.update(text=text, fields=[["a b", text]])
        items = tomllib.loads(self.researcher.download("study.toml").decode())["items"]
        self.assertEqual([each["title"] for each in items], AWKWARD)
        self.assertEqual((items[-1]["text"], items[-1]["fields"]), (text, {"a b": text}))

    def test_commands_show_progress_on_a_terminal_and_nowhere_else(self):
        out = Path(self.enterContext(tempfile.TemporaryDirectory())) / "bundle.zip"
        for is_terminal in (True, False):
            with (
                mock.patch.object(Console, "is_terminal", is_terminal),
                mock.patch.dict(os.environ, TERM="xterm"),
                redirect_stderr(io.StringIO()) as shown,
            ):
                call_command("study", "export", self.study.slug, out, stdout=io.StringIO())
            self.assertRegex(shown.getvalue(), r"Exporting.*100%" if is_terminal else r"\A\Z")

    def test_the_bundle_explains_every_column_and_names_its_versions(self):
        for study in (self.study, mining_study()):
            Visitor(study).answer()
            bundle = Researcher(study).bundle()
            codebook = bundle["codebook.md"].decode()
            self.assertIn(ESCAPE_NOTE, codebook)
            self.assertLessEqual({"format", "engine"}, json.loads(bundle["manifest.json"]).keys())
            for name in ("answers.csv", "participants.csv", "wording.csv"):
                for column in rows_of(bundle[name])[0]:
                    self.assertIn(f"`{column}`: ", codebook)

    def test_the_export_has_the_wording_that_was_shown(self):
        study = mining_study(terms=[], rules=[{"if": ["feel cold"], "then": ["drink tea"]}])
        visitor = Visitor(study).until(
            lambda v: not v.is_open_question and v.rule[0] == ("feel cold",)
        )
        visitor.answer()
        researcher = Researcher(study).post(
            "mining:moderate", term=study.terms.get(text="drink tea").pk, text="sip tea"
        )
        self.assertIn(
            "When I feel cold, I drink tea: how often?",
            researcher.table("answers.csv")[0]["wording"],
        )

    def test_a_bundle_is_of_one_moment_while_people_answer(self):
        Visitor(self.study).answer()
        write_study_file = studyfile.chunks

        def while_someone_answers(study):
            """The bundle has its results by now, and has read none of its tables."""
            at_once(lambda: Visitor(self.study).finish())
            yield from write_study_file(study)

        with mock.patch.object(studyfile, "chunks", while_someone_answers):
            content = self.researcher.download("bundle.zip")
        with zipfile.ZipFile(io.BytesIO(content)) as bundle:
            answers, people, results = (
                rows_of(bundle.read(f"{name}.csv"))
                for name in ("answers", "participants", "results")
            )
        self.assertEqual((len(answers), len(people)), (1, 1))
        self.assertEqual(sum(int(row["votes_1"]) for row in results), 1)
        self.assertEqual(self.study.answers.count(), 6)

    def test_results_are_exported_up_to_date_even_if_the_task_is_late(self):
        with mock.patch("crowdsite.studies.workers.dispatch._send"):
            Visitor(self.study).answer()
        self.assertEqual(
            sum(int(row["votes_1"]) for row in self.researcher.table("results.csv")), 1
        )
