"""What the environment sets, in a process of its own."""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import TestCase, mock, skipIf

from django.conf import settings

from tests.operations.syncs import identity, syncs


class Environment(TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def command(self, *arguments, **variables):
        variables = {"CROWDSITE_DATA": str(self.folder), "DATABASE_URL": "", **variables}
        done = subprocess.run(
            [sys.executable, "-c", "from crowdsite.cli import main; main()", *arguments],
            env=os.environ | variables,
            cwd=settings.ASSETS,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    def test_with_a_public_address_the_deployment_check_is_clean(self):
        self.assertEqual(
            self.command("check", "--deploy", CROWDSITE_URL="https://Studies.example.org"),
            (0, "System check identified no issues (0 silenced).\n"),
        )

    def test_a_wrong_value_is_named_in_one_line(self):
        (file := self.folder / "file").touch()
        for name, value in (
            ("CROWDSITE_URL", "studies.example.org"),
            ("CROWDSITE_URL", "https://[studies"),
            ("CROWDSITE_URL", "https://example.org?studies"),
            ("CROWDSITE_URL", "https://example.org/"),
            ("CROWDSITE_DATA", str(file)),
            ("DATABASE_URL", "mysql://127.0.0.1/crowdsite"),
            ("REDIS_URL", "127.0.0.1"),
        ):
            status, printed = self.command("check", **{name: value})
            self.assertEqual((status, printed.count("\n"), name in printed), (1, 1, True), printed)

    @skipIf(os.name == "nt", "needs folders that can be synced")
    def test_a_new_data_folder_and_its_key_are_synced(self):
        data = self.folder / "data"
        with mock.patch.dict(os.environ, CROWDSITE_DATA=str(data)), syncs() as synced:
            runpy.run_path(settings.PACKAGE / "settings.py")
        self.assertEqual(synced[0], identity(self.folder))
        self.assertEqual(synced[-2:], [identity(data / "secret-key"), identity(data)])

    @skipIf(os.name == "nt", "needs Unix permissions")
    def test_the_data_is_private_even_in_a_folder_that_is_not(self):
        self.folder.chmod(0o755)
        self.assertEqual(self.command("upgrade"), (0, ""))
        shared = {path.name: path.stat().st_mode & 0o077 for path in self.folder.iterdir()}
        self.assertLessEqual({"crowdsite.sqlite3", "secret-key", "uploads"}, shared.keys())
        self.assertFalse(any(shared.values()), shared)
