import io
import json
import tempfile
from pathlib import Path
from unittest import TestCase

from django.core.management import CommandError, call_command

from crowdsite.studies.management.commands.preview import Command
from tests.files.references.samples import FIRST, SAMPLES


class PreviewTests(TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "list.csv"
        self.out, self.err = io.StringIO(), io.StringIO()

    def preview(self, *options):
        call_command(Command(), self.path, *options, stdout=self.out, stderr=self.err)

    def test_items_go_to_standard_output_and_the_rest_to_standard_error(self):
        self.path.write_text("Our \x1b[2Jlist\nid,title\n007,Tea\n008,tea\n")
        self.preview()
        self.assertEqual([item["id"] for item in self.items()], ["007", "008"])
        for note in ("Header: row 2", "title: Title", "Row 1 is skipped", "duplicate of row 3"):
            self.assertIn(note, self.err.getvalue())
        self.assertNotIn("\x1b", self.err.getvalue())

    def items(self):
        return [json.loads(line) for line in self.out.getvalue().splitlines()]

    def test_each_item_has_its_fields_and_what_it_duplicates(self):
        self.path.write_text(SAMPLES["pubmed.nbib"] * 2, encoding="utf-8")
        self.preview()
        self.assertEqual([item["duplicate_of"] for item in self.items()], [None, None, 1, 2])
        self.assertLessEqual(FIRST.as_json().items(), self.items()[0].items())

    def test_an_older_encoding_is_announced_and_can_be_chosen(self):
        self.path.write_bytes("title\nTea\nTea in Łódź\n".encode("cp1250"))
        self.preview()
        self.assertIn("is not Unicode", self.err.getvalue())
        self.assertRegex(self.err.getvalue(), "--encoding cp1250 .*: Tea in Łódź")
        self.preview("--encoding", "windows-1250")
        self.assertEqual(self.items()[-1]["title"], "Tea in Łódź")

    def test_an_encoding_that_cannot_be_right_is_refused(self):
        self.path.write_bytes("title\n緑茶と睡眠、第一部\n".encode("cp932"))
        for encoding, cause in (("", "not text in UTF-8"), ("utf-8", "line 2"), ("hex", "named")):
            with self.assertRaisesRegex(CommandError, cause):
                self.preview("--encoding", encoding)
        self.assertRegex(self.err.getvalue(), "--encoding cp932 .*: 緑茶と睡眠")

    def test_row_that_cannot_be_imported_fails_the_command(self):
        self.path.write_text("id,title\n1,Tea\n2,\n")
        with self.assertRaisesRegex(CommandError, "1 of the rows"):
            self.preview()
        self.assertIn("Row 3 cannot be imported: It has no title", self.err.getvalue())

    def test_missing_file_is_named(self):
        with self.assertRaisesRegex(CommandError, "list.csv cannot be read"):
            self.preview()
