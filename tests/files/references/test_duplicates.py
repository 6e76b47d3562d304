import random
from unittest import TestCase

from crowdsite.files import lists
from crowdsite.files.references.citation import Reference
from crowdsite.files.references.duplicates import find
from crowdsite.files.references.profiles import Candidate
from tests.files.test_lists import sheet_of

TITLE = "Green tea for typical insomnia in type 1 diabetes: a randomised trial"
PAPER = Reference(
    ("Müller, Eva", "Roy, Ben", "Kim, Di"),
    *("2021", "Journal of the National Sleep Society", "14", "2", "1173-1183"),
    type="journal article",
)
NO_PLACE = {"volume": "", "issue": "", "pages": ""}
DOI = {"doi": "10.5555/tea"}


def record(title=TITLE, text="", id="", **changes):
    return Candidate(id, title, text, title + text, PAPER._replace(**changes))


def verdict(one, other):
    found = [find(pair) for pair in ([one, other], [other, one])]
    assert found[0] == found[1], "The order must not matter."
    return "merged" if found[0].merged else "asked" if found[0].doubtful else "apart"


class PairTests(TestCase):
    def check(self, expected, *pairs):
        for pair in pairs:
            one, other = (record(), pair) if isinstance(pair, Candidate) else pair
            with self.subTest(one=one, other=other):
                self.assertIn(verdict(one, other), expected.split())

    def test_one_paper_as_different_databases_write_it_is_merged(self):
        self.check(
            "merged",
            record(f"{TITLE.upper()}.", journal="J Natl Sleep Soc", pages="1173-83"),
            record(f"[{TITLE}]. [German] [12 refs]", authors=("Mueller E", "Roy B")),
            record(f"{TITLE}.[Erratum appears in J Sleep. 2022;15:9]"),
            record(TITLE.replace("randomised", "randomized"), authors=()),
            record(TITLE.partition(":")[0]),
            record(journal="JNSS", pages=""),
            record(year="2020", **NO_PLACE),
            record(authors=("The Tea Study Group",)),
            (record(pages="e1234"), record(pages="1-9")),
            (record(**DOI), record("Grüner Tee bei Schlaflosigkeit", **DOI)),
            (record(**DOI), record(doi="10.5555/TEA", year="2019", journal="", **NO_PLACE)),
            (record(**DOI), record(TITLE.replace("randomised", "blinded"), **DOI, **NO_PLACE)),
            (record(pmid="12"), record(pmid="12", authors=(), year="", **NO_PLACE)),
        )

    def test_different_reports_are_never_merged_unasked(self):
        abstract = {"pages": "S12", "issue": "Suppl 1"}
        chapter = {"pages": "", "type": "chapter", **DOI}
        online = {"journal": "Database of Reviews", "volume": "", "pages": "CD0012"}
        self.check(
            "asked apart",
            record(**abstract),
            record(journal="Diabetes Today", volume="3", pages="20-30"),
            record(journal="Diabetes Today", **NO_PLACE),
            record(journal="", **NO_PLACE),
            record(year="2019", **NO_PLACE),
            record(f"Erratum: {TITLE}", pages=""),
            record(f"{TITLE} [Reply]", pages=""),
            record(TITLE.replace("type 1", "type 2"), pages=""),
            record(TITLE.replace("type 1", "type 2")),
            record(TITLE.replace("typical", "atypical"), pages=""),
            (record(**abstract), record(**NO_PLACE)),
            (record(**abstract), record(TITLE.replace("Green", "Black"), **abstract)),
            (record(**abstract, **DOI), record(TITLE.replace("Green", "Black"), **abstract, **DOI)),
            (record(f"{TITLE}, part I", pages=""), record(f"{TITLE}, part II", pages="")),
            (record(**DOI), record(doi="10.5555/tea.pub2")),
            (record(pmid="12"), record(pmid="13")),
            (record(**online), record(**online, year="2022")),
            (record(**online), record(**online, issue="9")),
            (record(pages="90-92"), record(pages="90-92", authors=("Lee, A",))),
            (record("Editorial", id="1", pages=""), record("Editorial", id="2", pages="")),
            (record("Methods", **chapter), record("Methods for tea", **chapter)),
            (record("Introduction", **chapter), record("Introduction", **chapter, authors=("Li",))),
            (
                record(journal="Rest: Part A", **NO_PLACE),
                record(journal="Rest: Part B", **NO_PLACE),
            ),
        )

    def test_a_person_is_asked_where_it_could_be_either(self):
        self.check(
            "asked",
            record(pages="S12"),
            record(journal="", year="2020", **NO_PLACE),
            (record(**DOI), record(doi="10.5555/other")),
            Candidate("", TITLE, "", "pasted", Reference()),
        )

    def test_nobody_is_asked_about_what_is_plainly_different(self):
        self.check(
            "apart",
            record(authors=("Lee, A",), year="2004", volume="1", pages="5"),
            record(year="2018", journal="Diabetes Today", volume="3", pages="20"),
            (record(**DOI), record("Coffee", authors=("Lee, A",), pages="5-9", **DOI)),
        )


class GroupTests(TestCase):
    def test_a_record_that_fits_two_papers_joins_neither_and_does_not_link_them(self):
        found = find([record(pages=""), record(), record(pages="20-30")])
        self.assertEqual(found.merged, {})
        self.assertLessEqual({(0, 1), (0, 2)}, set(found.doubtful))

    def test_two_dois_are_not_joined_through_a_record_without_one(self):
        self.assertEqual(find([record(), record(**DOI), record(doi="10.5555/b")]).merged, {1: 0})

    def test_what_was_settled_stays_and_a_copy_follows_its_original(self):
        earlier = [record(), record(f"{TITLE}."), record("Coffee", pages="")]
        new = [earlier[1], earlier[2], record(TITLE.upper())]
        self.assertEqual(find(earlier + new, [0, 1, 0]).merged, {3: 1, 4: 0, 5: 0})

    def test_duplicates_are_found_among_many_with_one_title(self):
        papers = [record("Editorial", volume=str(n), year=str(1800 + n)) for n in range(1, 201)]
        records = papers + [each._replace(title="EDITORIAL.", fingerprint="") for each in papers]
        random.Random(1).shuffle(records)
        merged = find(records).merged
        self.assertEqual(len(merged), 200)
        self.assertTrue(
            all(records[a].reference == records[b].reference for a, b in merged.items())
        )

    def test_the_columns_count_whether_they_are_shown_kept_or_left_out(self):
        rows = ["Naps,2001,10.5555/a", "Naps,2004,10.5555/b", "NAPS.,2001,10.5555/a"]
        sheet = sheet_of("\n".join(["title,year,doi", *rows]))
        for role in ("field", "kept", "ignore"):
            reading = lists.read_items(sheet, lists.Layout(0, ("title", role, role)))
            self.assertEqual(reading.duplicates, [(4, 2)])
            self.assertEqual(reading.entries[0].reference.year, "" if role == "ignore" else "2001")
