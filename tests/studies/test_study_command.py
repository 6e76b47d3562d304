"""The `study` command."""

import io
import tempfile
from pathlib import Path

from django.core.management import CommandError, call_command

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from crowdsite.studies.models import Ledger, Role, Study
from tests.site import Researcher, SiteTest, Visitor, filtering_study, link_of, mining_study

TEA = 'kind = "mining"\r\nslug = "tea"\r\ntitle = "Thé"\r\nterms = ["a", "b"]\r\n'


def command(*arguments):
    call_command("study", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


class StudyCommand(SiteTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tea = self.folder / "tea.toml"
        self.tea.write_bytes(TEA.encode("utf-16"))

    def test_import_opens_the_files_study_for_its_owner_and_prints_its_link(self):
        Researcher()
        owner = Researcher().user
        printed = command("import", self.tea, "--launch", "--owner", owner.username)
        study = Study.objects.get(slug="tea", title="Thé", state="open")
        self.assertCountEqual(study.terms.values_list("text", flat=True), ["a", "b"])
        self.assertEqual(
            list(study.memberships.values_list("user", "role")), [(owner.pk, Role.OWNER)]
        )
        self.assertTrue(printed.strip().endswith(link_of(study)))

    def test_list_gives_each_studys_state_and_answers_and_a_link_only_if_it_is_open(self):
        mining_study(launch=False, slug="draft")
        Visitor(study := filtering_study(slug="running")).answer().answer()
        draft, running = command("list").splitlines()
        self.assertEqual(draft, "draft  mining  draft  0 answers")
        self.assertRegex(running, f"^running  filtering  open  2 answers  .*{link_of(study)}$")

    def test_an_open_review_has_no_link_to_print(self):
        self.tea.write_text('kind = "review"\ntitle = "R"\ncriteria = ["Trial?"]\nitems = ["A"]')
        printed = command("import", self.tea, "--launch")
        self.assertEqual([printed, command("list")], ["r  review  open  0 answers\n"] * 2)

    def test_rebuild_mends_results_and_offers_from_the_log(self):
        Visitor(study := filtering_study(questions=3)).finish()
        study.results.summary["votes"] = 999
        study.results.save()
        study.offers.all().delete()
        self.assertFalse(Ledger.objects.get().is_behind)
        self.assertIn("from its 3 answers", command("rebuild", study.slug))
        self.assertEqual(self.summary(study)["votes"], 3)
        self.assert_equals_rebuild(study)

    def test_export_writes_that_studys_answers_in_a_bundle_that_replays(self):
        Visitor(filtering_study()).answer(vote="3")
        Visitor(study := filtering_study(questions=2)).finish(vote="-2")
        command("export", study.slug, self.folder / "out.zip")
        bundle = Bundle(self.folder / "out.zip")
        self.assertEqual([row["vote"] for row in bundle.rows("answers")], [-2, -2])
        self.assertEqual((len(bundle.rows("participants")), differences(bundle)), (1, []))

    def test_a_refusal_names_its_cause_and_leaves_nothing_behind(self):
        folder = self.folder
        command("import", self.tea)
        (folder / "broken.toml").write_text('kind = "mining"\ntitle = \n')
        (folder / "empty.toml").write_text('kind = "filtering"\ntitle = "T"\n')
        for arguments, message in (
            (("import", self.tea), "tea exists already"),
            (("import", self.tea, "--owner", "nobody"), "no account named nobody"),
            (("import", folder / "broken.toml"), "line 2"),
            (("import", folder / "empty.toml", "--launch"), "Nothing was imported.*Add some items"),
            (("import", folder / "none.toml"), "cannot be read"),
            (("export", "coffee", folder / "out.zip"), "no study named coffee"),
            (("export", "tea", folder / "no" / "out.zip"), "cannot be written"),
        ):
            with self.subTest(message), self.assertRaisesRegex(CommandError, message):
                command(*arguments)
        self.assertEqual(list(Study.objects.values_list("slug", "state")), [("tea", "draft")])
        self.assertFalse((folder / "out.zip").exists())
