import io
import json
import tempfile
from pathlib import Path
from unittest import TestCase

from django.core.management import CommandError, call_command

from crowdsite.studies.management.commands.preview import Command


class PreviewTests(TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "list.csv"
        self.out, self.err = io.StringIO(), io.StringIO()

    def preview(self):
        call_command(Command(), self.path, stdout=self.out, stderr=self.err)

    def test_items_go_to_standard_output_and_the_rest_to_standard_error(self):
        self.path.write_text("Our \x1b[2Jlist\nid,title\n007,Tea\n008,tea\n")
        self.preview()
        items = [json.loads(line) for line in self.out.getvalue().splitlines()]
        self.assertEqual([item["id"] for item in items], ["007", "008"])
        for note in ("Header: row 2", "title: Title", "Row 1 is skipped", "duplicate of row 3"):
            self.assertIn(note, self.err.getvalue())
        self.assertNotIn("\x1b", self.err.getvalue())

    def test_row_that_cannot_be_imported_fails_the_command(self):
        self.path.write_text("id,title\n1,Tea\n2,\n")
        with self.assertRaisesRegex(CommandError, "1 of the rows"):
            self.preview()
        self.assertIn("Row 3 cannot be imported: It has no title", self.err.getvalue())

    def test_missing_file_is_named(self):
        with self.assertRaisesRegex(CommandError, "list.csv cannot be read"):
            self.preview()
