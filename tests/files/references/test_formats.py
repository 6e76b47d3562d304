from unittest import TestCase

from crowdsite.files import layouts, lists
from crowdsite.files.errors import BadInput
from crowdsite.files.references.citation import split_authors
from crowdsite.files.references.markup import plain, without_latex
from tests.files.references.samples import ABSTRACT, FIRST, SAMPLES, TITLES
from tests.files.test_lists import blocked, items, sheet_of, titles


class FormatTests(TestCase):
    def test_every_format_gives_the_same_fields_whatever_the_file_is_called(self):
        for name, text in SAMPLES.items():
            windows = text.replace("\n", "\r\n")
            for content, called in ((text, name), (windows.encode("utf-16"), "download")):
                with self.subTest(name, called=called):
                    reading = items(content, called)
                    first, second = reading.entries
                    self.assertEqual([first.title, second.title], TITLES)
                    self.assertEqual([first.text, second.text], [ABSTRACT, ""])
                    self.assertEqual(first.reference, FIRST)
                    self.assertEqual(first.link, "https://doi.org/10.5555/tea_1")
                    self.assertEqual((reading.problems, reading.duplicates), ([], []))

    def test_a_word_processors_spaces_and_dashes_lose_no_field(self):
        for name in ("ovid.ris", "pubmed.nbib", "savedrecs.ciw", "refworks.txt", "endnote.enw"):
            first = items(SAMPLES[name].replace("- ", "– ").replace(" ", "\xa0"), name).entries[0]
            self.assertEqual((first.title, first.text), (TITLES[0], ABSTRACT), name)

    def test_joined_exports_lose_no_record_although_their_ids_repeat(self):
        for name, text in SAMPLES.items():
            if not name.endswith(".xml"):
                with self.subTest(name):
                    reading = items(f"{text}\n{text.replace('Naps', 'Walks')}", name)
                    self.assertEqual((len(reading.entries), blocked(reading)), (4, {}))

    def test_the_database_and_its_own_id_are_recognised(self):
        for name, source, own_id in (
            ("pubmed.nbib", "PubMed", "900001"),
            ("savedrecs.ciw", "Web of Science", "WOS:1"),
            ("savedrecs.txt", "Web of Science", "WOS:1"),
            ("ovid.ris", "Ovid MEDLINE(R)", "900001"),
        ):
            sheet = sheet_of(SAMPLES[name], name)
            layout = lists.guess_layout(sheet, lists.ITEM_ROLES)
            self.assertEqual(layouts.source_of(sheet, layout), source)
            self.assertEqual(lists.read_items(sheet, layout).entries[0].id, own_id)

    def test_a_pubmed_id_is_found_where_each_database_puts_it_and_nowhere_else(self):
        for tags, pmid in (
            ("DB  - Scopus\nC2  - 12", "12"),
            ("DB  - Embase\nAN  - 77\nC5  - 12", "12"),
            ("DB  - Embase\nAN  - 77", ""),
            ("DB  - Medline\nC5  - 12", "12"),
            ("C3  - PUBMED 12,EMBASE 77", "12"),
            ("UR  - https://pubmed.ncbi.nlm.nih.gov/12/", "12"),
            ("N1  - Comment in: J Rest. PMID: 77", ""),
            ("PMID- 12", "12"),
        ):
            item = items(f"TY  - JOUR\nTI  - Tea\n{tags}\nER  -\n").entries[0]
            self.assertEqual((item.title, item.reference.pmid), ("Tea", pmid), tags)

    def test_a_table_from_a_register_or_from_ebsco_has_its_citation(self):
        text = (
            'Title,Source,Volume,Pages,PubMed ID,PLink\nTea,Rest,4,="1-9",PUBMED 12,http://a.org\n'
        )
        item = items(text).entries[0]
        self.assertEqual((str(item.reference), item.reference.pmid), ("Rest 4, 1-9", "12"))
        self.assertEqual(item.link, "http://a.org")

    def test_a_stray_quotation_mark_in_web_of_science_swallows_nothing(self):
        text = 'PT\tTI\tSO\tUT\nJ\t"Why tea? A survey\tRest\t1\nJ\tPies of 12"\tRest\t2\n'
        self.assertEqual(titles(text, "a.txt"), ['"Why tea? A survey', 'Pies of 12"'])

    def test_a_broken_bibtex_entry_is_named_and_the_others_are_read(self):
        reading = items("@book{a,\ntitle={Tea}}\n@book{b,\ntitle={P{ie}\n@book{c,\ntitle={Jam}}\n")
        self.assertEqual([item.title for item in reading.entries], ["Tea", "Jam"])
        self.assertIn("line 3 is not whole", blocked(reading)[2])

    def test_what_cannot_be_read_whole_is_refused_by_name(self):
        for content, cause in (
            (SAMPLES["savedrecs.ciw"].removesuffix("ER\n\nEF\n"), "line 26.*cut short"),
            (SAMPLES["endnote.xml"][:-30], "damaged or cut short"),
            ('<!DOCTYPE x [<!ENTITY a "b">]><xml><records></records></xml>', "entities"),
            ("<xml><records></records></xml>", "holds no record"),
            ("1. J Rest. 2021;4:10.\n\nTea.\n\nPMID: 900001\n", "PubMed's abstract"),
            ("<1>\nVN  - Ovid\nUI  - 12\nTI  - Tea\nSO  - Rest\n", "tagged format"),
            ("Record #1 of 2\nID: CN-1\nTI: Tea\n", "Cochrane's plain text"),
            ("Your session has ended.\n", "no reference in a known format"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(BadInput, cause):
                items(content, "search.ris")

    def test_lines_that_only_resemble_tags_stay_a_list(self):
        for lines in (["RT Great match", "RT Poor match"], ["@ann {hi}", "@ben (ho)"]):
            self.assertEqual(titles("\n".join(lines), "a.txt"), lines)


class TextTests(TestCase):
    def test_markup_goes_and_the_text_stays(self):
        for marked, text in (
            ("CO<inf>2</inf> in <i>Salix</i>", "CO2 in Salix"),
            ("<jats:title>Aim</jats:title><jats:p>Tea &amp; milk</jats:p>", "Aim\n\nTea & milk"),
            ("&lt;b&gt;Tea&lt;/b&gt; &amp;lt; 5&#176;&#0;", "Tea < 5°\ufffd"),
            ("10<sup>5</sup> cells per m<sup>2</sup>", "10^5 cells per m2"),
            *((same, same) for same in ("aged <65 or >80", "if a<b and c>d", "R&D&notes; x")),
        ):
            self.assertEqual(plain(marked), text)

    def test_latex_goes_and_unescaped_signs_stay(self):
        for marked, text in (
            (r"Fran\c{c}ois, {\L}\'od\'z, Mar\'{\i}a, Stra\ss e", "François, Łódź, María, Straße"),
            (r"TNF-$\alpha$ {[}1{]} \& \textit{in vivo}", "TNF-\u03b1 [1] & in vivo"),
            *((same, same) for same in ("50% of R&D, ~3 days", "US$5 to US$10", "a_b #1")),
        ):
            self.assertEqual(without_latex(marked), text)

    def test_authors_are_told_apart_however_they_are_joined(self):
        for cell, names in (
            ("Lee A, Roy BC.", ["Lee A", "Roy BC."]),
            ("Lee, A., Roy, B. C., & Kim, D.", ["Lee, A.", "Roy, B. C.", "Kim, D."]),
            ("Lee, Ann B and van Roy, Ben", ["Lee, Ann B", "van Roy, Ben"]),
            ("Ann Lee, Ben Roy, Di Kim", ["Ann Lee", "Ben Roy", "Di Kim"]),
            ("['Lee, A', \"O'Roy, B\"]", ["Lee, A", "O'Roy, B"]),
            ("王五, 张三, 李四", ["王五", "张三", "李四"]),
            ("Food and Drug Administration", ["Food and Drug Administration"]),
        ):
            self.assertEqual(list(split_authors(cell)), names)

    def test_a_list_of_other_things_keeps_its_markup_and_its_namibia(self):
        item = items("id,name,text\nNA,The <b> tag,NA\n").entries[0]
        self.assertEqual((item.id, item.title, item.text), ("NA", "The <b> tag", ""))


class HeaderTests(TestCase):
    ROWS = "Tea;Forty adults drank tea daily.\nNaps;Ten clerks took a nap at noon.\n"

    def read(self, text):
        sheet = sheet_of(text)
        layout = lists.guess_layout(sheet, lists.ITEM_ROLES)
        return layout, " ".join(layouts.questions(sheet, layout))

    def test_known_languages_need_no_question(self):
        for header in (
            "Tytuł;Streszczenie",
            "Название;Аннотация",
            "BAŞLIK;ÖZET",
            "제목;초록",
            "Kichwa;Abstract",
        ):
            layout, asked = self.read(f"{header}\n{self.ROWS}")
            self.assertEqual(layout, (0, ("title", "text")), header)
            self.assertEqual(asked, "")

    def test_any_other_header_is_found_by_its_shape_and_asked_about(self):
        layout, asked = self.read(f"Kichwa;Muhtasari\n{self.ROWS}")
        self.assertEqual(layout, (0, ("title", "text")))
        self.assertIn("is read as the header", asked)

    def test_a_list_without_one_keeps_its_first_row_and_is_asked_about(self):
        layout, asked = self.read(self.ROWS)
        self.assertEqual(layout, (None, ("title", "text")))
        self.assertIn("not as a header", asked)

    def test_sentences_that_would_stay_hidden_are_pointed_out(self):
        self.assertIn("Column 2 holds sentences", self.read(f"Title;Muhtasari\n{self.ROWS}")[1])
