"""Starting a study, changing it, and its file."""

import datetime
import io
import tempfile
import tomllib
import zipfile
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from crowdsite.files.errors import BadInput
from crowdsite.studies import kinds
from crowdsite.studies.design import lifecycle, making, studyfile
from crowdsite.studies.design.forms import BasicsForm
from crowdsite.studies.models import Role, StoredResults, Study
from crowdsite.studies.operations import demos
from tests.site import (
    Researcher,
    SiteTest,
    Visitor,
    filtering_study,
    mining_study,
    rows_of,
    scores_stopped,
)

FULL_MINING = {
    "background": ["Age? | Under 30 | Over"],
    "budget": 500,
    "cost_per_answer": 0.05,
    "wording": {"skip": "Pass"},
    "mining": {
        "unit": "meals",
        "frequencies": ["no = 0", "some = 1/3", "all = 100%"],
        "screen": False,
    },
    "terms": [{"text": "eat out", "role": "condition", "synonyms": ["dine out"]}, "have dessert"],
    "rules": [{"if": ["dine out"], "then": ["have dessert", "drink wine"]}],
}
FULL_FILTERING = {
    "criteria": [{"text": "Spicy?", "guidance": "Two\nlines", "wanted": "no"}],
    "items": [
        {
            "id": "007",
            "title": "שלום",
            "link": "https://example.org",
            "fields": {"b": "1", "a": "2"},
            "reference": {"authors": ["Lee, A"], "year": "2021", "type": "book"},
            "search": 1,
        },
        {"title": "Again", "duplicate_of": 1},
    ],
    "searches": [{"name": "Main", "source": "PubMed", "date": datetime.date(2024, 3, 2)}],
    "known": [
        {"item": 1, "criterion": 1, "answer": "no", "practice": True, "explanation": "Mild."}
    ],
    "filtering": {"sureness": "careful", "rejection_is_worse": True},
}


def document_of(study):
    return tomllib.loads(b"".join(studyfile.chunks(study)).decode())


def command(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


class StudyFile(SiteTest):
    def test_a_written_file_reads_back_the_same(self):
        for study in (mining_study(**FULL_MINING), filtering_study(**FULL_FILTERING)):
            document = document_of(study)
            self.assertEqual(document_of(studyfile.create(document)), document)
            self.assertTrue(all(document[name] for name in kinds.of(study).contents.LISTS))

    def test_each_fault_is_named_with_its_place_and_nothing_is_stored(self):
        mining, filtering = {"kind": "mining", "title": "T"}, {"kind": "filtering", "title": "T"}
        for document, message in (
            ({"title": "T"}, "kind: Choose from mining, filtering"),
            ({"kind": "mining"}, "title: This field is required"),
            ({**mining, "format": 3}, "newer Crowdsite"),
            ({**mining, "budgett": 5}, "'budgett' is not known here. Did you mean budget"),
            ({**mining, "budget": "5"}, "budget must be a whole number"),
            ({**mining, "budget": True}, "budget must be a whole number"),
            (
                {**mining, "mining": {"support": 3}},
                r"\[mining\], support: .* less than or equal to",
            ),
            ({**mining, "mining": {"support": float("nan")}}, r"\[mining\], support"),
            (
                {**mining, "mining": {"frequencies": ["never = 0", "often"]}},
                "Line 2 should look like",
            ),
            ({**mining, "wording": {"ask_condition": "How often?"}}, "Use {condition} once"),
            (
                {**mining, "terms": ["tea", " Tea"]},
                r"\[\[terms\]\] number 2: “Tea” is listed twice",
            ),
            ({**mining, "rules": [{"if": ["a"], "then": ["A"]}]}, r"number 1: .*no term on both"),
            ({**mining, "criteria": []}, "'criteria' is not known"),
            (
                {**filtering, "criteria": [{"text": "A?", "wanted": "maybe"}]},
                "wanted: Choose from yes, no",
            ),
            (
                {**filtering, "items": ["a", {"id": 7, "title": "b"}]},
                "number 2: The id must be text",
            ),
            (
                {**filtering, "items": [{"title": "a", "link": "javascript:x"}]},
                "link must start with",
            ),
            ({**filtering, "items": [{"titel": "a"}]}, "Did you mean title"),
            ({**filtering, "items": [" "]}, "number 1: It has no title or text"),
            ({**filtering, "items": ["a\0"]}, "The title holds a NUL"),
            ({**filtering, "items": ["a" * 1001]}, "title has 1,001 characters.* is 1,000"),
            ({**filtering, "items": [{"title": "a", "fields": 1}]}, "fields must be a table"),
            ({**filtering, "items": [{"text": "a", "fields": {"year": 1}}]}, "“year” must be text"),
            ({**filtering, "items": [{"fields": {"n" * 1001: ""}}]}, "name of the field “n+” has"),
            ({**filtering, "items": "a"}, "items must be a list"),
            (
                {**filtering, "known": [{"item": 1, "criterion": 1, "answer": "no"}]},
                "no item or no criterion",
            ),
        ):
            with self.subTest(message), self.assertRaisesRegex(BadInput, message):
                studyfile.create(document)
        self.assertFalse(Study.objects.exists())

    def test_the_commands_import_list_rebuild_and_export(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        text = 'kind = "mining"\r\nslug = "tea"\r\ntitle = "Thé"\r\nterms = ["a", "b"]\r\n'
        (folder / "tea.toml").write_bytes(text.encode("utf-16"))
        owner = Researcher().user
        imported = command("study", "import", folder / "tea.toml", "--launch", "--owner", owner)
        study = Study.objects.get(title="Thé")
        self.assertEqual([term["text"] for term in document_of(study)["terms"]], ["a", "b"])
        self.assertEqual(study.memberships.get(role=Role.OWNER).user, owner)
        Visitor(address=imported.split()[-1]).answer().answer()
        self.assertEqual(command("study", "list"), imported.replace("0 answers", "2 answers"))
        self.assertIn("tea  mining  open  0 answers", imported)

        summary = self.summary(study)
        StoredResults.objects.update(summary={})
        with scores_stopped():
            self.assertIn("Rebuilt tea from its 2 answers", command("study", "rebuild", "tea"))
        self.assertEqual(self.summary(study), summary)

        command("study", "export", "tea", folder / "out.zip")
        with zipfile.ZipFile(folder / "out.zip") as bundle:
            tables = [rows_of(bundle.read(f"{name}.csv")) for name in ("answers", "participants")]
            self.assertEqual(tomllib.loads(bundle.read("study.toml").decode()), document_of(study))
        self.assertEqual([len(rows) for rows in tables], [2, 1])

        (folder / "broken.toml").write_text('kind = "mining"\ntitle = \n')
        (folder / "empty.toml").write_text('kind = "filtering"\ntitle = "T"\n')
        for arguments, message in (
            (("import", folder / "tea.toml"), "tea exists already"),
            (("import", folder / "broken.toml"), "line 2"),
            (("import", folder / "empty.toml", "--launch"), "Nothing was imported.*Add some items"),
            (("import", folder / "none.toml"), "cannot be read"),
            (("export", "coffee", folder / "out.zip"), "no study named coffee"),
            (("export", "tea", folder / "no" / "out.zip"), "cannot be written"),
        ):
            with self.assertRaisesRegex(CommandError, message):
                command("study", *arguments)
        self.assertEqual(Study.objects.count(), 1)

    def test_a_word_processors_quote_or_space_is_named(self):
        for line, name in (
            ("title = “A”", "left double quotation"),
            ("a =\xa01", "no-break space"),
        ):
            with self.assertRaisesRegex(BadInput, f"line 2.*{name}"):
                studyfile.parse(f'kind = "mining"\n{line}'.encode(), "study.toml")

    def test_the_manuals_examples_are_valid(self):
        manual = (Path(__file__).parents[2] / "docs" / "study-file.md").read_text(encoding="utf-8")
        examples = [part.partition("```")[0] for part in manual.split("```toml")[1:]]
        self.assertEqual(
            [studyfile.create(tomllib.loads(each)).kind for each in examples],
            ["mining", "mining", "filtering", "review"],
        )


class Starting(SiteTest):
    def test_from_nothing_an_example_or_a_file(self):
        researcher = Researcher()
        file = SimpleUploadedFile("s.toml", b'kind = "mining"\ntitle = "From a file"')
        for fields in (
            {"way": "blank", "title": "New", "kind": "filtering"},
            {"way": "example", "example": "mining"},
            {"way": "file", "file": file},
        ):
            self.assertIn(
                "From here to a link", researcher.visit("/new/").submit("way", **fields).page.text
            )
        self.assertEqual(researcher.user.membership_set.count(), 3)

    def test_a_clone_has_the_design_and_no_answers(self):
        study = filtering_study(**{**FULL_FILTERING, "known": []})
        Visitor(study).answer()
        clone = making.clone(study)
        differences = {
            key for key, value in document_of(clone).items() if value != document_of(study)[key]
        }
        self.assertEqual(
            (differences, clone.answers.count(), clone.is_draft), ({"title", "seed"}, 0, True)
        )

    def test_the_demos_are_added_once_with_finished_twins(self):
        demos.add_demos()
        demos.add_demos()
        found = {s.slug: (s.state, s.simulated, s.answers.exists()) for s in Study.objects.all()}
        self.assertEqual(
            found,
            {
                **dict.fromkeys(["habits", "recipes"], ("open", False, False)),
                **dict.fromkeys(["habits-simulated", "recipes-simulated"], ("closed", True, True)),
            },
        )
        visitor, shapes = Visitor(Study.objects.get(slug="habits")), set()
        while visitor.page.question:
            shapes.add(visitor.is_open_question)
            visitor.answer()
        self.assertEqual(shapes, {True, False})
        for twin in Study.objects.filter(simulated=True):
            researcher = Researcher(twin)
            self.assertIn("Simulated.", researcher.open("findings").page.text)
            self.assertIn("data-forecast", researcher.open("forecast").page.source)
            for name in ("answers.csv", "results.csv"):
                self.assertEqual({row["simulated"] for row in researcher.table(name)}, {"true"})
            self.assertIn("Clone it", researcher.post("move", state="open").page.text)
            self.assert_equals_rebuild(twin)


class Changing(SiteTest):
    def test_what_gives_answers_their_meaning_locks_at_launch(self):
        study = mining_study()
        researcher = Researcher(study)
        researcher.open("settings").submit("unit", unit="meals", confidence="0.5")
        researcher.open("wording").submit("skip", never="not once", skip="Pass")
        study = Study.objects.get()
        self.assertEqual((study.mining.unit, study.mining.confidence), ("days", 0.5))
        self.assertEqual(study.wording, {"skip": "Pass"})
        self.assertIn("from 0.3 to 0.5", researcher.open("history").page.text)

    def test_settings_given_as_values_meet_the_same_rules_as_on_the_page(self):
        study = mining_study(budget=5)
        for values, message in (
            ({"language": "de"}, "locked since the launch"),
            ({"attention_checks": 7}, "20 questions have room for 6"),
            ({"state": "draft"}, "not known here"),
        ):
            with self.assertRaisesRegex(BadInput, message):
                lifecycle.save_settings(study, BasicsForm, {"title": "Lost", **values}, by="")
        lifecycle.save_settings(study, BasicsForm, {"budget": None, "questions": 9}, by="")
        stored = Study.objects.values_list("title", "language", "budget", "questions").get()
        self.assertEqual(stored, ("A study", "en", None, 9))

    def test_saving_an_untouched_form_changes_nothing(self):
        for study in (mining_study(**FULL_MINING), filtering_study(**FULL_FILTERING)):
            researcher, before = Researcher(study), (document_of(study), study.changes.count())
            for page in ("basics", "settings", "consent", "wording"):
                self.assertIn(
                    "Saved.", researcher.open(page).send(researcher.page.forms[-1]).page.text
                )
            self.assertEqual(
                (document_of(Study.objects.get(pk=study.pk)), study.changes.count()), before
            )

    def test_a_preview_shows_the_change_and_stores_nothing(self):
        researcher = Researcher(mining_study(launch=False))
        researcher.open("settings").submit("unit", unit="meals", preview="1")
        self.assertIn("Think about your meals in the past year", researcher.page.text)
        self.assertIn("1 time in 20", researcher.page.text)
        self.assertEqual(Study.objects.get().mining.unit, "days")

    def test_lowering_the_bar_finishes_what_now_qualifies(self):
        study = filtering_study(items=1, criteria=1, filtering={"strategy": "fixed"})
        for _ in range(4):
            Visitor(study).answer(vote="-3")
        self.assertEqual(self.summary(study)["pending"], 1)
        Researcher(study).open("settings").submit("strategy", strategy="bayes", sureness="quick")
        self.assertEqual(
            (self.summary(study)["rejected"], Study.objects.get().state), (1, "closed")
        )

    def test_a_spent_budget_must_be_raised_before_reopening(self):
        study = filtering_study(budget=1)
        Visitor(study).finish()
        researcher = Researcher(study)
        self.assertIn("Raise the budget", researcher.post("move", state="open").page.text)
        researcher.open("basics").submit("budget", budget="2").post("move", state="open")
        self.assertEqual(Study.objects.get().state, "open")

    def test_the_ethics_pack_holds_the_materials(self):
        study = mining_study(**FULL_MINING, consent="You may stop.")
        text = Researcher(study).open("ethics").page.text
        for part in (
            "You may stop.",
            "have dessert",
            "some (33%)",
            "approved it",
            "No IP address",
            "Pass",
        ):
            self.assertIn(part, text)
