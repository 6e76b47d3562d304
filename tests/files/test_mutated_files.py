import json
import random
from unittest import TestCase

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from tests.files.references.samples import SAMPLES
from tests.files.references.test_ris import RIS
from tests.files.test_lists import CLEAN
from tests.files.workbooks import ods, ods_cell, ods_row, unzipped, xlsx, zipped

PIECES = [bytes([byte]) for byte in b'\0\t\n\r",;|<>9 \xff{}\\$&@'] + [
    *(b"\xed\xa0\x80", b"\xef\xbb\xbf", b"_x0000_", b"_xD800_", b"sep=;\n"),
    *(b"\nER  -\n", b"\nTY  - ", b"\nUR  - ", b"\ntitle\n"),
]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(data))
        data[start : start + rng.choice([0, 0, 1, 5, 40])] = rng.choice([b"", *PIECES])
    return bytes(data)


class MutatedFileTests(TestCase):
    def check(self, data, name, rng):
        """Whether the file was read. If so, each row is accounted for and can be stored."""
        try:
            sheet = lists.read_sheet(data, name)
        except BadInput:
            return False
        kinds = (lists.ITEM_ROLES, lists.read_items), (lists.TERM_ROLES, lists.read_terms)
        for roles, read in kinds:
            chosen = lists.Layout(
                rng.choice([None, rng.randrange(len(sheet.rows))]),
                tuple(rng.choices(list(roles), k=sheet.width)),
            )
            for layout in (lists.guess_layout(sheet, roles), chosen):
                reading = read(sheet, layout)
                blocked = [problem for problem in reading.problems if problem.blocking]
                header = [] if layout.header is None else [sheet.rows[layout.header]]
                seen = [*reading.entries, *reading.skipped, *blocked, *header]
                self.assertEqual(sorted(row.line for row in seen), [row.line for row in sheet.rows])
                stored = json.dumps([seen, reading.columns], ensure_ascii=False).encode()
                self.assertNotIn(rb"\u0000", stored)
        return True

    def test_text_gives_a_reading_or_bad_input(self):
        rng = random.Random(1)
        samples = [CLEAN, CLEAN.replace(",", "\t"), RIS, "tea\nrun, far\nnap\n", *SAMPLES.values()]
        read = 0
        for _ in range(1500):
            data = mutated(rng.choice(samples).encode(rng.choice(["utf-8", "cp1252"])), rng)
            read += self.check(data, rng.choice(["a.csv", "a.txt"]), rng)
        self.assertGreater(read, 500)

    def test_workbooks_give_a_reading_or_bad_input(self):
        rng = random.Random(2)
        book = xlsx(List={"A1": "id", "B1": "title", "A2": (7, "000"), "B2": "Tea " * 200})
        samples = [
            (book, "xl/worksheets/sheet1.xml"),
            (book, "xl/sharedStrings.xml"),
            (book, "xl/styles.xml"),
            (ods(ods_row(ods_cell("007", 7), ods_cell("Tea " * 200))), "content.xml"),
        ]
        read = 0
        for data, part in samples * 4:
            parts = unzipped(data)
            read += self.check(zipped(parts | {part: mutated(parts[part], rng)}), "a", rng)
        for _ in range(4):
            self.check(mutated(book, rng), "a", rng)
        self.assertGreater(read, 0)
