import csv
import io
import random
from itertools import count
from unittest import TestCase, mock
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from crowdsite.files import excel
from crowdsite.files.errors import BadInput
from crowdsite.files.writers import csv_chunks, csv_rows, zip_chunks
from tests.files.workbooks import unzipped

FORMULAS = ["=1+1", "+1", "-3", "@SUM(A1)", "\t=1", "\r=1", " =1"]
PIECES = [*FORMULAS, "'", '"', ",", "\n", "\r\n", "\ufeff", " ", "תה", "😀", "\u2028", "a", ""]


def csv_lines(header, rows, **options):
    return io.StringIO(b"".join(csv_chunks(header, rows, **options)).decode(), newline="")


def workbook(header, rows):
    content = b"".join(excel.xlsx_chunks("a", header, rows))
    for part in unzipped(content).values():
        ElementTree.fromstring(part)  # Calamine forgives XML that Excel does not.
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    read = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return {sheet.name: sheet.to_python() for sheet in read}


class CsvTests(TestCase):
    def test_any_text_reads_back_exactly(self):
        rng = random.Random(1)
        for _ in range(300):
            width = rng.randint(1, 3)
            header = rng.sample(PIECES, width)
            rows = [["".join(rng.choices(PIECES, k=rng.randint(0, 3))) for _ in header]] * 2
            read = csv_rows(csv_lines(header, rows, bom=rng.random() < 0.5))
            self.assertEqual(list(read), [dict(zip(header, row, strict=True)) for row in rows])

    def test_formulas_are_escaped_in_cells_and_headers(self):
        rows = list(csv.reader(csv_lines(FORMULAS, [FORMULAS], bom=False)))
        self.assertEqual(rows, [[f"'{text}" for text in FORMULAS]] * 2)

    def test_numbers_stay_numbers(self):
        text = csv_lines(list("abcde"), [[-3, -0.5, True, None, "007"]]).read()
        self.assertEqual(text, "\ufeffa,b,c,d,e\r\n-3,-0.5,true,,007\r\n")

    def test_values_that_are_equal_keep_their_own_form(self):
        text = csv_lines(["a"], [[1], [True], [1.0], [None]], bom=False).read()
        self.assertEqual(text, 'a\r\n1\r\ntrue\r\n1.0\r\n""\r\n')

    def test_damaged_file_is_refused(self):
        with self.assertRaisesRegex(BadInput, "Line 2"):
            list(csv_rows(["a,b\r\n", "1\r\n"]))


class XlsxTests(TestCase):
    def test_text_stays_text_and_numbers_stay_numbers(self):
        texts = [*FORMULAS, "{=1}", "007", "https://a.org", 'תה, "a"\nb', "<r>a&b</r>", "_x0041_"]
        others = [-3, 0.5, True, None, 10**17 + 1, float("nan")]
        texts += ["_x0041_x0042_", "_x0041\x01", "\x00\x1f\uffff", "a\r\nb ", "]]>", "{0}"]
        self.assertEqual(workbook(texts, [texts])["a"], [texts, texts])
        row = workbook(list("abcdef"), [others])["a"][1]
        self.assertEqual(row, [-3, 0.5, True, "", "100000000000000001", "nan"])

    def test_each_cell_of_a_wide_table_is_in_its_place(self):
        header, rows = [f"c{n}" for n in range(710)], [list(range(710)), [None] * 709 + ["z"]]
        self.assertEqual(workbook(header, rows)["a"], [header, rows[0], [""] * 709 + ["z"]])

    def test_rows_past_the_limit_go_on_in_another_sheet(self):
        with mock.patch.object(excel, "MAX_ROWS", 3):
            sheets = workbook(["n"], [[1], [2], [3]])
            self.assertEqual(sheets, {"a": [["n"], [1], [2]], "a (2)": [["n"], [3]]})
            self.assertEqual(workbook(["n"], [[1], [2]]), {"a": [["n"], [1], [2]]})
        self.assertEqual(workbook(["n"], []), {"a": [["n"]]})
        with mock.patch.object(excel, "MAX_SHEET_BYTES", 10_000):
            sheets = workbook(["n"], rows := [[n] for n in range(1200)])
        self.assertEqual([len(each) for each in sheets.values()], [501, 501, 201])
        self.assertEqual([row for each in sheets.values() for row in each[1:]], rows)

    def test_text_too_long_for_a_cell_is_kept_in_parts(self):
        text = "tea 😀" * 6500
        sheets = workbook(["id", "text"], [[1, text]])
        self.assertIn("Long texts", sheets["a"][1][1])
        parts = sheets["Long texts"][1:]
        self.assertEqual(parts[0][:3], ["a", "B2", 1])
        self.assertEqual("".join(part[3] for part in parts), text)


class ZipTests(TestCase):
    def test_members_read_back(self):
        data = b"".join(zip_chunks([("תה.csv", [b"a", b"b"]), ("empty", [])]))
        self.assertEqual(unzipped(data), {"תה.csv": b"ab", "empty": b""})

    def test_bytes_are_sent_before_the_rows_run_out(self):
        numbers = count()
        rows = ([next(numbers)] for _ in range(1_000_000))
        self.assertTrue(next(zip_chunks([("a.csv", csv_chunks(["n"], rows))])).startswith(b"PK"))
        self.assertLess(next(numbers), 100_000)
