import csv
import io
from unittest import TestCase

import rispy

from crowdsite.files.references.writing import Record, csv_of, ris_of
from tests.files.references.samples import ABSTRACT, FIRST, SAMPLES, TITLES
from tests.files.test_lists import items

EXTRA = {"decision": "excluded", "reason": "=No tea", "notes": "One\nER  - two", "tags": ""}


def records(name):
    return [
        Record(item.id, item.title, item.text, item.link, item.reference, item.ris, EXTRA)
        for item in items(SAMPLES[name], name).entries
    ]


class WritingTests(TestCase):
    def test_an_independent_reader_gets_every_field_of_ris_back(self):
        expected = {
            "type_of_reference": "JOUR",
            "title": TITLES[0],
            "abstract": ABSTRACT,
            "year": "2021",
            "secondary_title": "Journal of Rest",
            "volume": "4",
            "number": "2",
            "doi": FIRST.doi,
            "urls": ["https://doi.org/10.5555/tea_1"],
        }
        for name in SAMPLES:
            with self.subTest(name):
                first, second = rispy.loads(b"".join(ris_of(records(name))).decode())
                self.assertEqual({key: first.get(key) for key in expected}, expected)
                self.assertEqual(first.get("authors") or first["first_authors"], [*FIRST.authors])
                self.assertEqual((first["start_page"], first["end_page"]), ("10", "19"))
                self.assertEqual(first["unknown_tag"]["PM"], [FIRST.pmid])
                notes = "decision: excluded reason: =No tea notes: One ER  - two"
                self.assertEqual(" ".join(first["notes"]), notes)
                self.assertEqual(second["title"], TITLES[1])

    def test_an_independent_reader_gets_every_field_of_csv_back(self):
        text = b"".join(csv_of(records("pubmed.nbib"), list(EXTRA))).decode("utf-8-sig")
        self.assertEqual(
            next(csv.DictReader(io.StringIO(text, newline=""))),
            {
                **FIRST._asdict(),
                "id": "900001",
                "title": TITLES[0],
                "abstract": ABSTRACT,
                "keywords": "",
                "authors": "Åberg, Eva; Roy, Ben",
                "link": "https://doi.org/10.5555/tea_1",
                **(EXTRA | {"reason": "'=No tea"}),
            },
        )

    def test_both_can_be_imported_again(self):
        for name in SAMPLES:
            for write in (ris_of, csv_of):
                with self.subTest(name, write=write):
                    again = items(b"".join(write(records(name)))).entries
                    self.assertEqual(
                        [(*item[1:5], item.reference) for item in again],
                        [record[:5] for record in records(name)],
                    )
