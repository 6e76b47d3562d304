import tempfile
from pathlib import Path
from unittest import TestCase

from crowdsite.files.errors import BadInput
from crowdsite.files.tables import read_columns
from crowdsite.files.text import decode


class DecodeTests(TestCase):
    def test_short_texts_come_back_exactly(self):
        western = ["thé\ncafé\n", "title\n“Why?” it’s €5\n", "Öl\nKäse\n", "tea", ""]
        for text in western:
            self.assertEqual(decode(text.encode("cp1252"), "a"), text)
        for text in [*western, "€5\n", "®™©\n", "→ id,title,≥5\n", 'צה"ל', "é", "😀!!!???"]:
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                self.assertEqual(decode(text.encode(encoding), "a"), text)

    def test_other_encodings_are_refused(self):
        for text, encoding in (
            ("id,title\n1,קפה שחור\n2,תה ירוק\n", "cp1255"),
            ("tea", "utf-16-le"),
        ):
            with self.assertRaisesRegex(BadInput, "Save it as UTF-8"):
                decode(text.encode(encoding), "a")


class ColumnTests(TestCase):
    def read(self, text):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "votes.csv"
        path.write_bytes(text.encode())
        return list(read_columns(path, ["item", "vote"]))

    def test_columns_are_found_by_name_below_a_title(self):
        rows = self.read('Votes\r\n\r\nVote; Who ;ITEM\r\n3;a; "Inn; The"\r\n;;\r\n-3;b;007\r\n')
        self.assertEqual(rows, [(4, ["Inn; The", "3"]), (6, ["007", "-3"])])

    def test_names_that_look_the_same_are_the_same(self):
        self.assertEqual(self.read("item,vote\nCafe\u0301\xa0Inn,3"), [(2, ["Café Inn", "3"])])

    def test_faults_are_named(self):
        for text, cause in (
            ("item,score\n", "needs a header row"),
            ("item,vote,vote\n", "two columns named vote"),
            ("item,vote\nInn, The,3\n", "line 2: 3 cells"),
            ('item,vote\n"Inn,3\n', "line 2: check the quotation marks"),
        ):
            with self.subTest(text), self.assertRaisesRegex(BadInput, cause):
                self.read(text)
