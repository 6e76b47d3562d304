import csv
import io
import random
from itertools import count
from unittest import TestCase, mock

from python_calamine import CalamineWorkbook

from crowdsite.files import writers
from crowdsite.files.errors import BadInput
from crowdsite.files.writers import csv_chunks, csv_rows, write_xlsx, zip_chunks
from tests.files.workbooks import unzipped

FORMULAS = ["=1+1", "+1", "-3", "@SUM(A1)", "\t=1", "\r=1", " =1"]
PIECES = [*FORMULAS, "'", '"', ",", "\n", "\r\n", "\ufeff", " ", "תה", "😀", "\u2028", "a", ""]


def csv_lines(header, rows, **options):
    return io.StringIO(b"".join(csv_chunks(header, rows, **options)).decode(), newline="")


def workbook(sheets):
    file = io.BytesIO()
    write_xlsx(file, sheets)
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue()))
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

    def test_damaged_file_is_refused(self):
        with self.assertRaisesRegex(BadInput, "Line 2"):
            list(csv_rows(["a,b\r\n", "1\r\n"]))


class XlsxTests(TestCase):
    def test_text_stays_text_and_numbers_stay_numbers(self):
        texts = [*FORMULAS, "{=1}", "007", "https://a.org", 'תה, "a"\nb', "<r>a&b</r>", "_x0041_"]
        others = [-3, 0.5, True, None, 10**17 + 1, float("nan")]
        sheets = workbook({"texts": (texts, [texts]), "others": (list("abcdef"), [others])})
        self.assertEqual(sheets["texts"], [texts, texts])
        self.assertEqual(sheets["others"][1], [-3, 0.5, True, "", "100000000000000001", "nan"])

    def test_rows_past_the_limit_go_on_in_another_sheet(self):
        with mock.patch.object(writers, "EXCEL_ROWS", 3):
            sheets = workbook({"a": (["n"], [[1], [2], [3]]), "b": (["n"], [])})
        self.assertEqual(sheets, {"a": [["n"], [1], [2]], "a (2)": [["n"], [3]], "b": [["n"]]})

    def test_text_too_long_for_a_cell_is_kept_in_parts(self):
        text = "tea 😀" * 6500
        sheets = workbook({"a": (["id", "text"], [[1, text]])})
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
