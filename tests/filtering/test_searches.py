"""Imports as searches of a source, and their counts."""

import random

import rispy
from django.core.files.uploadedfile import SimpleUploadedFile

from crowdsite.bundle import Bundle
from crowdsite.files.errors import BadInput
from crowdsite.replay import differences
from crowdsite.studies.design import importing, making, studyfile
from crowdsite.studies.workers import jobs
from filtering.design import duplicates, importer, searches
from filtering.models import items_of, numbered, records_of, searches_of
from filtering.results import sources
from tests.filtering.reviewing import Reviewer, paper, ris, shouted
from tests.site import SiteTest, Visitor, filtering_study, rows_of

TABLE = "title,year,doi\nTea,2020,10.5555/a\n,2021,10.5555/b\nNaps,2022,10.5555/c\n"


class SearchTest(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(launch=False, items=0, criteria=1)
        self.me = Reviewer(self.study)

    def launch(self):
        self.me.post("move", state="open")

    def search_id(self, source):
        return searches_of(self.study).get(source=source).pk


class Counting(SearchTest):
    def test_each_import_is_a_named_and_dated_search(self):
        self.me.upload(ris("Tea", "Naps")).confirm(source="pubmed", name="Sleep", date="2024-03-02")
        self.me.search("Embase", shouted("Tea"), "Walks")
        text = self.me.open("filtering:searches").page.text
        for part in ("PubMed Sleep · 2 Mar 2024 2002", "In all4103"):
            self.assertIn(part, text)
        self.assertEqual(self.me.screened(), ["Tea", "Naps", "Walks"])

    def test_a_file_of_nothing_but_duplicates_is_counted(self):
        self.me.search("PubMed", "Tea", "Naps").search("Embase", shouted("Tea"), shouted("Naps"))
        self.assertEqual(self.me.counts(), {"PubMed": (0, 0, 0, 2), "Embase": (2, 0, 0, 0)})

    def test_unusable_rows_count_until_a_corrected_file_replaces_them(self):
        self.me.upload(SimpleUploadedFile("a.csv", TABLE.encode())).confirm(leave_out="on")
        self.assertEqual(self.me.counts(), {"a": (0, 1, 0, 2)})
        mended = TABLE.replace("\n,", "\nWalks,")
        self.me.upload(SimpleUploadedFile("mended.csv", mended.encode())).confirm()
        self.assertEqual(self.me.counts(), {"a": (0, 0, 0, 3)})
        self.assertEqual([item.number for item in numbered(self.me.fresh)], [1, 2, 3])

    def test_a_corrected_record_keeps_its_number_and_what_was_decided(self):
        self.me.search("PubMed", "Tea", "Naps", shouted("Naps"))
        self.me.post("filtering:override", 2, decision="kept", reason="Read")
        self.me.search("PubMed", "Tea", paper("Naps", doi="10.5555/naps"), shouted("Naps"))
        rows = [(r["item"], r["doi"], r["decision"]) for r in self.me.table("records.csv")]
        self.assertEqual(
            rows, [("1", "", "pending"), ("2", "10.5555/naps", "kept"), ("3", "", "duplicate")]
        )

    def test_a_file_that_may_be_a_correction_or_not_is_asked_about(self):
        self.me.search("PubMed", "Tea", "Naps", "Walks")
        for file in (
            ris("Tea", "Naps", name="PubMed.ris"),
            ris("Tea", "Naps", "Walks", "Yoga", name="PubMed.ris"),
            ris("Tea", "Naps", "Walks", name="Embase.ris"),
        ):
            self.me.upload(file).confirm()
            self.assertIn("Choose whether this is a new search", self.me.page.text)
        self.assertEqual(self.me.counts(), {"PubMed": (0, 0, 0, 3)})

    def test_the_next_batch_under_the_same_name_is_no_correction(self):
        self.me.search("savedrecs", "Tea", "Naps").search("savedrecs", "Walks", "Yoga")
        self.assertEqual(self.me.counts(), {"savedrecs": (0, 0, 0, 4)})

    def test_a_removed_record_stays_identified_and_can_be_put_back(self):
        self.me.search("PubMed", "Tea", "Naps", shouted("Tea"))
        self.me.open("filtering:items").press("Remove", "Tea")
        self.assertEqual(self.me.counts(), {"PubMed": (1, 0, 1, 1)})
        self.assertEqual([row["item"] for row in self.me.table("results.csv")], ["2"])
        self.me.open("filtering:searches").press("Put it back")
        self.assertEqual(self.me.screened(), ["Tea", "Naps"])

    def test_an_update_is_counted_apart_and_reopens_nothing_that_was_decided(self):
        self.me.search("PubMed", "Tea", "Naps")
        self.launch()
        self.me.post("filtering:override", 1, decision="kept", reason="Read")
        self.me.search("PubMed", "Tea", "Naps", "Walks", corrects="new", update="1")
        self.me.open("filtering:new-item").submit("title", title="From a colleague")
        found = sources.by_search(self.me.fresh)
        updates = {n: (c.identified, c.duplicates) for n, c in sources.by_update(found).items()}
        self.assertEqual(updates, {0: (2, 0), 1: (4, 2)})
        self.assertEqual([each.items for each in found], [[1, 2], [5], [6]])
        decided = [row["decision"] for row in self.me.table("results.csv")]
        self.assertEqual(decided, ["kept", "pending", "pending", "pending"])

    def test_votes_outlive_a_correction_and_a_deleted_search(self):
        self.me.search("PubMed", "Tea")
        self.launch()
        Visitor(self.study).answer()
        self.me.search("PubMed", shouted("Tea"), "Naps", corrects=self.search_id("PubMed"))
        self.assertEqual(
            (self.me.screened(), self.summary(self.study)["votes"]), (["Tea", "Naps"], 1)
        )
        self.me.search("Embase", shouted("Naps"))
        self.me.open("filtering:edit-search", self.search_id("PubMed")).press("Delete this search")
        self.assertEqual(
            (self.me.screened(), self.me.counts()), (["NAPS"], {"Embase": (0, 0, 0, 1)})
        )
        self.assertEqual(self.me.table("answers.csv")[0]["not_counted"], "item removed")
        self.assertIn("Added 1 item", self.me.search("Scopus", "Tea").page.text)
        self.assertEqual(self.me.table("results.csv")[0]["votes_1"], "1")

    def test_a_clone_and_a_study_file_have_the_same_counts(self):
        self.me.search("PubMed", "Tea", "Naps", shouted("Tea"), paper("Naps", pages="S1"))
        self.me.open("filtering:items").press("Remove", "Tea")
        document = studyfile.parse(self.me.download("study.toml"), "study.toml")
        clone = making.clone(self.me.fresh)
        for copy in (clone, studyfile.create(document)):
            self.assertEqual(Reviewer(copy).counts(), {"PubMed": (1, 0, 1, 2)})
        self.assertEqual(len(duplicates.doubts(clone)), 1)
        document["items"][0]["duplicate_of"] = 3
        self.assertRaisesRegex(BadInput, "no duplicate", studyfile.create, document)


class Uploading(SearchTest):
    def test_several_files_take_their_turns_and_a_bad_one_holds_up_none(self):
        bad = SimpleUploadedFile("b.pdf", b"%PDF-1.4")
        self.me.upload(ris("Tea", name="a.ris"), bad, ris("Naps", name="c.ris")).confirm()
        self.me.visit(self.me.page.find(r'href="([^"]*)">Next: b.pdf'))
        self.assertIn("b.pdf is in PDF", self.me.page.text)
        self.assertNotIn("not imported yet", self.me.confirm().page.text)
        self.assertEqual(self.me.counts(), {"a": (0, 0, 0, 1), "c": (0, 0, 0, 1)})

    def test_the_encoding_is_chosen_by_a_line_of_the_file(self):
        for title, encoding in (("Łódź", "cp1250"), ("緑茶と睡眠、第一部", "cp932")):
            self.me.upload(SimpleUploadedFile("a.csv", f"title\n{title}\n".encode(encoding)))
            self.assertRegex(self.me.page.source, f'(?s)not Unicode.*"{encoding}" *>[^/]*{title}')
            self.me.submit("encoding", encoding=encoding).confirm()
            self.assertEqual(self.me.screened()[-1], title)


class Exporting(SearchTest):
    def file(self, **query):
        response = self.me.client.get(self.me.url("filtering:records-file"), query)
        return b"".join(response.streaming_content)

    def test_any_set_goes_out_with_its_citations_and_decisions(self):
        table = "Authors,Title,Year,Source title,Volume\nTeason A.; Roy B.,{},2021,Rest,4\n"
        self.me.upload(SimpleUploadedFile("Scopus.csv", table.format(paper("Tea").title).encode()))
        self.me.confirm(date="2024-03-02")
        self.me.search("Embase", shouted("Tea", text="It helps.", doi="10.5555/tea"), "Naps")
        self.me.post("filtering:override", 1, decision="kept", reason="A trial")
        (kept,) = rispy.loads(self.me.download("kept.ris").decode())
        names = ("authors", "year", "secondary_title", "doi", "abstract")
        expected = [["Teason A.", "Roy B."], "2021", "Rest", "10.5555/tea", "It helps."]
        self.assertEqual([kept[name] for name in names], expected)
        for note in ("decision: kept", "reason: A trial", "searched_on: 2024-03-02"):
            self.assertIn(note, kept["notes"])
        for query, rows in (
            ({}, [("1", "kept", ""), ("2", "duplicate", "1"), ("3", "pending", "")]),
            ({"decision": "duplicate"}, [("2", "duplicate", "1")]),
            ({"search": self.search_id("Embase"), "words": "naps"}, [("3", "pending", "")]),
        ):
            found = rows_of(self.file(format="csv", **query))
            self.assertEqual([(r["item"], r["decision"], r["duplicate_of"]) for r in found], rows)


class AnySequence(SearchTest):
    NAMES = ("Tea", "Naps", "Walks", "Yoga", "Pies", "Baths")

    def test_the_counts_add_up_and_the_bundle_replays(self):
        rng, self.files = random.Random(3), {}
        for step in range(50):
            if step == 20:
                self.add(rng)
                self.launch()
            action = rng.choice(
                [self.add, self.add, self.decide, self.decide, self.delete, self.vote]
            )
            try:
                action(rng)
            except BadInput:
                continue
            study = self.me.fresh
            found = sources.by_search(study)
            self.assertEqual({e.search.pk: e.counts.identified for e in found}, self.files)
            screened = [item.number for item in items_of(study)]
            self.assertEqual(sorted(n for each in found for n in each.items), screened)
            self.assertEqual(self.summary(study)["imported"], len(screened))
            numbers = list(study.all_items.order_by("number").values_list("number", flat=True))
            self.assertEqual(numbers, list(range(1, study.filtering.items + 1)))
        self.assertTrue(study.answers.exists())
        self.assert_equals_rebuild(study)
        self.assertEqual(differences(Bundle(self.me.saved_bundle())), [])

    def add(self, rng):
        """By the job alone, since the pages would take most of the time."""
        forms = (paper, shouted, lambda name: paper(name, "Text.", pages="S1"))
        records = [rng.choice(forms)(rng.choice(self.NAMES)) for _ in range(rng.randint(1, 5))]
        staged = importing.Staged.of(self.study, "a.ris", ris(*records).chunks())
        layout = importer.lists.guess_layout(staged.sheet(), importer.ROLES)
        corrects = rng.choice(["new", "new", *self.files])
        details = {"name": "a", "source": "a", "update": rng.randint(0, 1), "corrects": corrects}
        chosen = {"keep_repeats": rng.random() < 0.2, "details": details, **layout._asdict()}
        jobs.start(self.study, "import", token=staged.token, tab="", by="", **chosen)
        search = searches_of(self.study).latest("pk").pk if corrects == "new" else corrects
        self.files[search] = len(records)

    def decide(self, rng):
        if records := list(records_of(self.me.fresh)):
            one, other = rng.choice(records), rng.choice(records)
            if one.duplicate_of_id:
                duplicates.undo_merge(one, "")
            elif one.removed:
                duplicates.put_back(one, "")
            elif rng.random() < 0.3:
                duplicates.remove(one, "Retracted", "")
            else:
                duplicates.merge(one, other, "")

    def delete(self, rng):
        if len(self.files) > 1:
            search = searches_of(self.me.fresh).get(pk=rng.choice(list(self.files)))
            del self.files[search.pk]
            jobs.hurry(searches.delete(search, ""))

    def vote(self, rng):
        if self.me.fresh.state == "open":
            visitor = Visitor(self.study)
            for _ in range(3):
                if visitor.page.question:
                    visitor.answer(vote=rng.choice([-3, 3]))
