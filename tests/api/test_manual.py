"""The manual's script, against a real server. CI runs that from an installed wheel."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import TestCase, mock, skipUnless
from urllib.parse import urlsplit

from django.test import tag

from crowdsite.bundle import Bundle
from crowdsite.cli import CHECKOUT
from crowdsite.replay import differences
from tests.needs import need_package


def answer(page, rng):
    """Simulated people, who know the recipes and all have the same habit."""
    if 'name="vote"' in page:
        return {"vote": "3" if "Omelette" in page else "-3"}
    named = {"condition_1": "feel tired", "outcome_1": "yawn"} if "condition_1" in page else {}
    return {**named, "frequency": "6", "confidence": "5"}


@tag("services")
@skipUnless(sys.platform == "linux", "needs Linux")
class Manual(TestCase):
    def test_its_script_takes_each_kind_of_study_from_creation_to_results(self):
        need_package("requests")
        from benchmarks.load.crowd import Crowd
        from benchmarks.load.processes import Process, free_port, is_listening, wait_for

        folder, port = Path(self.enterContext(tempfile.TemporaryDirectory())), free_port()
        installed = os.environ.get("INSTALLED_CROWDSITE")
        program = [installed] if installed else [sys.executable, str(CHECKOUT / "manage.py")]
        environment = {"PATH": os.environ["PATH"], "CROWDSITE_DATA": str(folder / "data")}
        place = {"env": environment, "cwd": folder}
        server = Process([*program, "serve", "--port", str(port)], folder / "log", port, **place)
        self.addCleanup(server.start().kill)
        server.wait_until(lambda: is_listening(port))
        account = ["createsuperuser", "--noinput", "--username", "lab", "--email", "a@example.org"]
        for command in (account, ["token", "lab"]):
            printed = subprocess.check_output(
                [*program, *command], text=True, stderr=subprocess.DEVNULL, **place
            )
        token = printed.split()[-1]
        variables = {"SITE": f"http://127.0.0.1:{port}", "TOKEN": token, "no_proxy": "127.0.0.1"}
        self.enterContext(mock.patch.dict(os.environ, variables))
        self.enterContext(chdir(folder))
        manual = (CHECKOUT / "docs/api.md").read_text(encoding="utf-8")
        helpers, launching, collecting, reviewing = re.findall(r"(?s)```python\n(.*?)```", manual)

        script = {}
        with redirect_stdout(out := StringIO()):
            exec(helpers + launching + launching, script)  # The second run adds nothing.
        self.addCleanup(script["session"].close)
        links = dict.fromkeys(
            urlsplit(line.split()[-1]).path for line in out.getvalue().splitlines()
        )
        self.assertEqual(len(links), 3)

        def seen(path):
            time.sleep(0.2)
            return script["call"]("GET", path).json()

        votes, habits, _ = (Crowd(port, link, answer, pause=0.1) for link in links)
        with votes.start(2), habits.start(1):
            wait_for(lambda: seen(script["habits"] + "/moderation")["moderation"], "a new term")
            wait_for(lambda: seen(script["screening"])["ending"], "the screening to end")
        exec(collecting + reviewing, script)

        self.assertEqual(script["decisions"], {"r1": "kept", "r2": "rejected"})
        self.assertIn("When I feel tired, I yawn", script["rules"])
        self.assertEqual(script["papers"], {"p1": "included"})
        self.assertEqual(differences(Bundle(folder / "bundle.zip")), [])
        self.assertEqual(len(list(script["rows"]("", "studies"))), 3)
        self.assertNotIn(token, (folder / "log").read_text())
