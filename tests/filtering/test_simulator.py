import json
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import CommandError, call_command
from django.test import SimpleTestCase

from filtering.simulation.recorded import read_recording

TRUTH = {
    "Soup": {"hot": True, "sweet": False, "cheap": True},
    "Crème brûlée": {"hot": True, "sweet": True, "cheap": True},
    "Sorbet": {"hot": False, "sweet": True, "cheap": True},
}
HEADER = "item,criterion,participant,vote\n"


class SimulateFilteringTests(SimpleTestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(TemporaryDirectory()))
        pairs = [(item, *each) for item, row in TRUTH.items() for each in row.items()]
        truth = "".join(f"{i},{c},{'yes' if met else 'no'}\n" for i, c, met in pairs)
        self.votes = "".join(f"{i},{c},,{3 if met else -3}\n" for i, c, met in pairs)
        self.write("truth.csv", "item,criterion,truth\n" + truth)
        self.write("votes.csv", HEADER + self.votes)

    def write(self, name, text, encoding="utf-8"):
        (self.folder / name).write_text(text, encoding)

    def simulate(self, *flags):
        out = StringIO()
        with redirect_stderr(StringIO()):
            call_command("simulate", "filtering", str(self.folder), *flags, stdout=out)
        return out.getvalue()

    def runs(self, *flags):
        return json.loads(self.simulate("--json", *flags))["runs"]

    def assertRefused(self, message, *flags):
        with self.assertRaisesMessage(CommandError, message):
            self.simulate(*flags)

    def test_a_budget_ends_the_run(self):
        self.assertEqual(self.runs("--budget", "4")[0]["votes"], 4)

    def test_texts_bring_the_likely_items_first(self):
        kinds = {f"d{n}": "hot" if n % 20 == 0 else "cold" for n in range(100)}
        answers = [(item, kind == "hot") for item, kind in kinds.items()]
        truth = "".join(f"{item},Is it hot?,{'yes' if met else 'no'}\n" for item, met in answers)
        self.write("truth.csv", "item,criterion,truth\n" + truth)
        self.write(
            "votes.csv", HEADER + "".join(f"{i},Is it hot?,,{6 * m - 3}\n" for i, m in answers)
        )
        self.write(
            "items.csv",
            "item,title,text\n" + "".join(f"{i},,A {k} dish\n" for i, k in kinds.items()),
        )
        self.assertEqual(self.runs("--budget", "30")[0]["kept"], ["d0", "d20", "d40", "d60", "d80"])
        self.assertLess(self.runs("--budget", "30", "--no-text")[0]["recall"], 1)

    def test_every_item_needs_one_text(self):
        self.write("items.csv", "item,title,text\nSoup,,Hot\nSorbet,,Cold\n")
        self.assertRefused("no row for “Crème brûlée”")
        self.write("items.csv", "item,title,text\nSoup,,Hot\nSoup,,Cold\n")
        self.assertRefused("line 3: an earlier line gives “Soup” another text")

    def test_default_is_the_sites_strategy_on_all_criteria(self):
        result = json.loads(self.simulate("--json"))
        (run,) = result["runs"]
        self.assertEqual(result["strategy"], "bayes")
        self.assertEqual(
            (run["criteria"], run["kept"]), (["hot", "sweet", "cheap"], ["Crème brûlée"])
        )

    def test_negated_criterion_must_be_no_and_keeps_its_prefix(self):
        (run,) = self.runs("--criterion", "hot", "--criterion", "not:sweet", "--strategy", "fixed")
        self.assertEqual(
            (run["criteria"], run["votes"], run["kept"]), (["hot", "not:sweet"], 30, ["Soup"])
        )

    def test_json_scores_each_run_against_the_truth(self):
        self.write("votes.csv", HEADER + self.votes.replace("Soup,sweet,,-3", "Soup,sweet,,3"))
        (run,) = self.runs("--strategy", "fixed")
        figures = [run[name] for name in ("kept", "in_review", "precision", "recall", "f1")]
        self.assertEqual(figures, [["Soup", "Crème brûlée"], 0, 0.5, 1, 2 / 3])

    def test_combinations_run_every_set_so_many_times(self):
        runs = self.runs("--combinations", "2", "--runs", "2", "--strategy", "clairvoyant")
        expected = [["hot", "sweet"], ["hot", "cheap"], ["sweet", "cheap"]]
        self.assertEqual([run["criteria"] for run in runs], [c for c in expected for _ in "12"])

    def test_seed_fixes_the_result(self):
        flags = ("--strategy", "random", "--runs", "5", "--concurrency", "3", "--seed")
        self.assertEqual(self.runs(*flags, "1"), self.runs(*flags, "1"))
        self.assertNotEqual(self.runs(*flags, "1"), self.runs(*flags, "2"))

    def test_table_and_plot_are_written(self):
        plot = self.folder / "plot.svg"
        self.write("votes.csv", HEADER + self.votes.replace("Soup,sweet,,-3", "Soup,sweet,,3"))
        table = self.simulate("--strategy", "fixed", "--plot", str(plot))
        # Five votes on nine pairs. The soup is wrongly kept, beside the one right item.
        self.assertRegex(table, r"1\W+45.0\W+15.00\W+0.000\W+0.500\W+1.000\W+0.667")
        self.assertIn("Share of items processed", plot.read_text())

    def test_bad_flags_name_their_cause(self):
        self.assertRefused(
            "“swet” is not in truth.csv. The nearest are:\n  “sweet”", "--criterion=swet"
        )
        self.assertRefused("names “hot” twice", "--criterion=hot", "--criterion=not:hot")
        self.assertRefused("needs more criteria than these 3", "--combinations=4")
        self.assertRefused("the limit is 200,000", "--combinations=2", "--runs=100000")
        self.assertRefused("apply to bayes", "--strategy=lottery", "--sureness=quick")
        self.assertRefused("must leave some", "--known=3")
        self.assertRefused("--runs", "--runs=0")

    def test_bad_votes_name_their_cause_and_line(self):
        for row, message in (
            ("Soup,hot,,4", "line 2: a vote must be a whole number from -3 to 3, not “4”"),
            ("Soup,hot,,1.5", "not “1.5”"),
            ("Soup,hot,,", "not “”"),
            ("Stew,hot,,3", "line 2: the item “Stew” is not in truth.csv"),
            ("\x1b[2JSoup,hot,,3", r"the item “\x1b[2JSoup” is not"),
            ("Soup,,,3", "line 2: the criterion is empty"),
            ("Soup,hot", "line 2: 2 cells"),
            ("", "no rows below its header"),
        ):
            self.write("votes.csv", f"{HEADER}{row}\n")
            self.assertRefused(message)
        self.write("votes.csv", "item,vote\nSoup,3\n")
        self.assertRefused("needs a header row")

    def test_bad_truth_names_its_cause(self):
        for rows, message in (
            ("Soup,hot,maybe", "line 2: the truth must be yes or no"),
            ("Soup,hot,yes\nSoup,hot,no", "line 3: an earlier line"),
            ("Soup,hot,yes\nSorbet,sweet,no", "no answer for “Soup” on “sweet”"),
        ):
            self.write("truth.csv", f"item,criterion,truth\n{rows}\n")
            self.assertRefused(message)
        (self.folder / "truth.csv").unlink()
        self.assertRefused("truth.csv")
        self.folder /= "elsewhere"
        self.assertRefused("is not a folder")

    def test_votes_saved_by_a_spreadsheet_read_like_clean_ones(self):
        clean = read_recording(self.folder)
        text = "Our votes\n\n" + HEADER.title() + self.votes.replace("3", "3.0")
        self.write("votes.csv", text.replace(",", ";"), "utf-16")
        self.assertEqual(read_recording(self.folder), clean)

    def test_only_a_persons_first_vote_on_a_pair_counts(self):
        self.write("votes.csv", HEADER + "Soup,hot,p1,2\nSoup,hot,p1,-3\nSoup,hot,p2,1\n")
        self.assertEqual(read_recording(self.folder).ballots, {(0, 0): [(0, 2), (1, 1)]})
