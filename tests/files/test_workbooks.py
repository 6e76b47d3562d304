import datetime
from unittest import TestCase, mock

from crowdsite.files import workbooks
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import read_sheet
from tests.files.workbooks import ods, ods_cell, ods_row, unzipped, xlsx, zipped

LIST = {"A1": "id", "B1": "title", "A2": 1, "B2": "Tea"}


class WorkbookTests(TestCase):
    def test_cells_read_as_the_user_saw_them(self):
        cells = [
            (7, "7"),
            ("007", "007"),
            ((7, "000"), "007"),
            ((0.125, "0.0%"), "12.5%"),
            (0.1 + 0.2, "0.3"),
            (9780306406157, "9780306406157"),
            (True, "TRUE"),
            ((datetime.date(2024, 2, 1), "dd/mm/yyyy"), "2024-02-01"),
            ("a\0b\r\nc", "ab\nc"),
        ]
        data = xlsx(List={f"A{row}": cell for row, (cell, _) in enumerate(cells, 1)})
        rows = read_sheet(data, "a.xlsx").rows
        self.assertEqual([row.cells for row in rows], [[shown] for _, shown in cells])

    def test_rows_keep_the_numbers_in_the_margin(self):
        rows = read_sheet(xlsx(List={"C3": "title", "C6": "Tea"}), "a.xlsx").rows
        self.assertEqual(rows, [(3, ["title"]), (6, ["Tea"])])

    def test_list_is_found_behind_a_cover_and_every_sheet_with_data_is_offered(self):
        data = xlsx(["Old"], Old=LIST, Cover={"A1": "Our review"}, Blank={}, List=LIST)
        sheet = read_sheet(data, "a.xlsx")
        self.assertEqual((sheet.tab, sheet.tabs), ("List", ("Old", "Cover", "List")))
        self.assertEqual(read_sheet(data, "a.xlsx", "Cover").rows, [(1, ["Our review"])])
        with self.assertRaisesRegex(BadInput, "no sheet “Blank”"):
            read_sheet(data, "a.xlsx", "Blank")

    def test_ods_reads_like_xlsx(self):
        data = ods(
            ods_row(ods_cell("id"), ods_cell("title"), ods_cell("year"))
            + ods_row(ods_cell("007", 7), ods_cell("תה"), ods_cell("2019", 2019))
            + ods_row('<table:table-cell table:number-columns-repeated="1024"/>', repeat=1048570)
        )
        rows = read_sheet(data, "a.ods").rows
        self.assertEqual(rows, [(1, ["id", "title", "year"]), (2, ["007", "תה", "2019"])])

    def test_huge_range_is_refused_and_the_process_lives(self):
        for data in (
            xlsx(List={"A1": "title", "XFD1048576": "stray"}),
            ods(ods_row(ods_cell("x", repeat=16000), repeat=1_000_000)),
        ):
            with self.assertRaisesRegex(BadInput, "too large a range"):
                read_sheet(data, "a")

    def test_reading_that_takes_too_long_is_refused(self):
        with mock.patch.object(workbooks, "MAX_SECONDS", 0), self.assertRaises(BadInput):
            read_sheet(xlsx(List=LIST), "a.xlsx")

    def test_workbook_that_unpacks_past_the_limit_is_refused(self):
        data = zipped(unzipped(xlsx(List=LIST)) | {"xl/padding.xml": bytes(101 * 2**20)})
        with self.assertRaisesRegex(BadInput, "Unpacked, a.xlsx is larger than .* 100 MB"):
            read_sheet(data, "a.xlsx")

    def test_other_archives_are_named_as_not_workbooks(self):
        for data in (zipped({"word/document.xml": "<w/>"}), xlsx(List=LIST)[:900]):
            with self.assertRaisesRegex(BadInput, "not a workbook"):
                read_sheet(data, "a.xlsx")
