import json
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import CommandError, call_command
from django.test import SimpleTestCase

HEADER = "person,transaction,item\n"
DAYS = ("tired coffee", "tired coffee", "tired coffee", "rain", "rain", "walk", "walk rain")
THRESHOLDS = ("--support", ".2", "--confidence", ".6")


def rows(named=True):
    return HEADER + "".join(
        f"{person if named else ''},{person}-{day},{item}\n"
        for person in range(12)
        for day, items in enumerate(DAYS)
        for item in items.split()
    )


class SimulateMiningTests(SimpleTestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def simulate(self, text, *flags):
        path, out = self.folder / "days.csv", StringIO()
        path.write_text(text, encoding="utf-8")
        self.enterContext(redirect_stderr(StringIO()))
        call_command(
            "simulate", "mining", str(path), *THRESHOLDS, "--budget=40", *flags, stdout=out
        )
        return out.getvalue()

    def test_json_lists_the_found_rules_of_each_run(self):
        found = json.loads(self.simulate(rows(), "--json", "--sitting=4"))
        (run,) = found["runs"]
        self.assertEqual((found["strategy"], found["true_rules"]), ("pooled", 2))
        self.assertEqual(run["questions"], 40)
        self.assertCountEqual(
            [(each["if"], each["then"]) for each in run["rules"]],
            [(["tired"], ["coffee"]), (["coffee"], ["tired"])],
        )
        self.assertTrue(all(e["probability"] > 0.5 and e["answers"] >= 0 for e in run["rules"]))

    def test_seed_fixes_a_run_whatever_runs_come_before_it(self):
        two, one = (
            json.loads(self.simulate(rows(), "--json", "--strategy=random", *flags))["runs"]
            for flags in (["--runs=2"], ["--seed=1"])
        )
        self.assertEqual(two[1:], one)
        self.assertNotEqual(two[0], two[1])

    def test_table_says_that_the_respondents_are_simulated(self):
        flags = "--persons=4", "--respondents=paper", "--strategy=crowdminer"
        self.assertIn("Simulated paper respondents. People: 4.", self.simulate(rows(False), *flags))

    def test_file_from_a_spreadsheet_reads_like_a_clean_one(self):
        saved = "\ufeffMy diary\r\n" + rows().replace(",", ";").replace("\n", "\r\n") + ";;\r\n"
        flags = "--json", "--strategy=greedy"
        self.assertEqual(self.simulate(saved, *flags), self.simulate(rows(), *flags))

    def test_bad_input_names_its_cause_and_place(self):
        for text, flags, message in (
            ("a,b,c\n1,2,3\n", [], "days.csv needs a header row"),
            (HEADER, [], "no transactions"),
            (HEADER + "1,1,tea\n1,2,\n", [], "line 3: the item is empty"),
            (HEADER + "1,1,tea\n,2,tea\n", [], "line 3: name the person in every row"),
            (HEADER + "1,1,tea\n1,2,Tea.\n", [], "line 3: the item “Tea.” looks like “tea”"),
            (HEADER + "p1,1,tea\nP1,2,tea\n", [], "line 3: the person “P1” looks like “p1”"),
            (rows(False), [], "Say with --persons"),
            (rows(False), ["--persons=500"], "too few for --persons 500"),
            (rows(), ["--persons=5"], "names its own 12 persons"),
            (rows(), ["--support=0"], "--support: a threshold must be above 0"),
            (rows(), ["--confidence=30"], "--confidence: '30' is not a number from 0 to 1"),
            (rows(), ["--budget=0"], "--budget: '0' is not a whole number"),
            (rows(), ["--careless=.1", "--respondents=paper"], "need --respondents dropdown"),
            (rows(), ["--careless=.6", "--constant=.6"], "more than everyone"),
            (rows(), ["--open-share=0"], "Add --known-items"),
        ):
            with self.subTest(message), self.assertRaisesMessage(CommandError, message):
                self.simulate(text, *flags)
