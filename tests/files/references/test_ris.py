import json
from unittest import TestCase

from crowdsite.files.errors import BadInput
from crowdsite.files.references.writing import Record, ris_chunks, ris_of
from tests.files.test_lists import items

RIS = """Provider: a database

TY  - JOUR
T1  - Café
AU  - Lee, A
AU  - Roy, B
N2  - A study of
UK - based tea.
SN  - 1
SN  - 2
ZZ  - unknown
UR  - https://a.org/x;y
ER  -

2.
TY  - BOOK
TI  - Pie
DO  - 10.1000/pie
ER  -
"""


def written(records):
    return b"".join(ris_chunks(records))


class RisTests(TestCase):
    def test_records_are_items_whatever_the_file_is_called(self):
        self.assertEqual(
            [item[:5] for item in items(RIS, "saved.txt").entries],
            [
                (1, "", "Café", "A study of\nUK - based tea.", "https://a.org/x;y"),
                (2, "", "Pie", "", "https://doi.org/10.1000/pie"),
            ],
        )

    def test_export_loses_no_tag_even_if_the_database_reorders_them(self):
        records = [item.ris for item in items(RIS).entries]
        self.assertEqual((records[0]["SN"], records[0]["ZZ"]), (["1", "2"], "unknown"))
        data = written(json.loads(json.dumps(records, sort_keys=True)))
        self.assertTrue(data.startswith(b"TY  - JOUR\r\n"))
        self.assertEqual([item.ris for item in items(data).entries], records)

    def test_line_breaks_in_a_text_start_no_tag(self):
        item = ("007", "תה\nTY  - JOUR", "One\nER  - \n\n  AU  - Nobody\nend", "https://a.org/")
        self.assertEqual(
            [row[1:5] for row in items(b"".join(ris_of([Record(*item)]))).entries], [item]
        )

    def test_untidy_files_lose_no_record(self):
        for text in (
            RIS.replace("ER  -\n\n2.\n", ""),
            RIS.replace("  - ", " - "),
            RIS.replace("  - ", "\xa0\xa0– "),
            RIS.replace("TY  - BOOK", "\ufeffTY  - BOOK"),
        ):
            self.assertEqual([item.title for item in items(text).entries], ["Café", "Pie"])

    def test_file_that_is_cut_short_is_refused(self):
        with self.assertRaisesRegex(BadInput, "line 16: the last record"):
            items(RIS[:-10])
