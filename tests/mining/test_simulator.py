import json
import re
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from django.core.management import CommandError, call_command
from django.test import SimpleTestCase

from crowdsite.engine.sitting import Sitting
from mining.engine.design import Design
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.trials import run_trial
from mining.simulation.transactions import read_population

HEADER = "person,transaction,item\n"
DAYS = ("tired coffee",) * 3 + ("coffee",) * 5 + ("walk", "walk rain")
"""Only "tired → coffee" is true, with a support of 0.3 and a confidence of 1."""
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
        found = json.loads(self.simulate(rows(), "--json", "--sitting=4", "--runs=2"))
        self.assertEqual((found["strategy"], found["true_rules"]), ("pooled", 1))
        self.assertEqual(len(found["runs"]), 2)
        people = read_population(self.folder / "days.csv")
        for seed, run in enumerate(found["runs"]):
            own = Design("pooled", 0.2, 0.6, seed=seed)
            trial = run_trial(
                own, DropdownCrowd(people, own, seed), set(), budget=40, sitting=Sitting(4)
            )
            (rule,) = run["rules"]
            self.assertEqual((rule["if"], rule["then"]), (["tired"], ["coffee"]))
            self.assertAlmostEqual(rule["support"]["value"], 0.3, delta=0.1)
            self.assertAlmostEqual(rule["confidence"]["value"], 1, delta=0.15)
            self.assertEqual(rule["probability"], trial.findings.estimates[0].probability)
            about = [each for each in trial.answers if each.rule == (("tired",), ("coffee",))]
            for field, volunteered in (("answers", False), ("mentions", True)):
                authors = {each.person for each in about if each.volunteered == volunteered}
                self.assertEqual(rule[field], len(authors))
            figures = [run[name] for name in ("questions", "people", "f", "errors")]
            self.assertEqual(figures, [40, 10, 1, 0])
            self.assertEqual([at["questions"] for at in run["curve"]], [2, 5, 10, 15, 20, 30, 40])

    def test_faults_move_the_answers_and_the_truth(self):
        exact, faulty = (
            json.loads(self.simulate(rows(), "--json", "--sitting=4", "--support=.29", *flags))
            for flags in ((), ("--faults=middle, conjunction", "--middling=.25"))
        )
        self.assertEqual((exact["true_rules"], faulty["true_rules"]), (1, 0))
        with self.assertRaisesRegex(CommandError, "'amnesia' is not one of usual, all"):
            self.simulate(rows(), "--faults=wording,amnesia")

    def test_table_has_the_means_of_the_runs(self):
        flags = "--strategy=greedy", "--runs=3"
        runs = json.loads(self.simulate(rows(), "--json", *flags))["runs"]
        table = [re.findall(r"[\d.]+", line) for line in self.simulate(rows(), *flags).split("\n")]
        _, f, *_, errors, margin = next(row for row in table if row[:1] == ["40"])
        counts = [run["errors"] for run in runs]
        self.assertEqual(f, f"{fmean(run['f'] for run in runs):.3f}")
        self.assertEqual(
            (errors, margin), (f"{fmean(counts):.1f}", f"{stdev(counts) / 3**0.5:.1f}")
        )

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
