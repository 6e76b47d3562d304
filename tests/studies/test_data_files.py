"""The files for SPSS, Stata and R say what people did, and agree with the results."""

from collections import Counter
from statistics import fmean

from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.participants import people
from crowdsite.studies.participants.questionnaire import Question
from mining.analysis import keys
from mining.design import moderation
from mining.results import confirming
from tests.files import haven
from tests.mining.test_forest import drawn
from tests.mining.test_waves import again, open_wave
from tests.site import TERMS, Researcher, SiteTest, Visitor, filtering_study, link_of, mining_study

TIRED, COFFEE, HEADACHE, TEA, _ = TERMS
NOT_ASKED, SKIPPED, NOT_APPLICABLE, WITHHELD = "-99", "-98", "-97", "-96"
SAID = ("freq_opt", "conf_opt", "freq", "conf", "supp")
QUESTIONS = (
    Question("gender", "Gender?", "choice", options=["man", "woman"], not_applicable=True),
    Question("exit", "Your age?", "number"),
    Question("remark", "Anything else?"),
)


def habits(**document):
    rules = [{"if": [TIRED], "then": [COFFEE], "people": "everyone"}]
    settings = {"screen": False, "open_share": 0}
    return mining_study(**{"rules": rules, "questions": 4, "mining": settings, **document})


def said(row, stem="h1_", end=""):
    return [row[f"{stem}{name}{end}"] for name in SAID]


def meanings(researcher, file="answers"):
    book = (row for row in researcher.table("data-codebook.csv") if row["file"] == file)
    return {(row["variable"], row["code"]): row["meaning"] for row in book}


class Habits(SiteTest):
    def test_each_person_and_answer_has_a_row_and_every_format_says_the_same(self):
        study = habits()
        study.terms.filter(text=TIRED).update(code="007", category="Mood")
        Visitor(study, "?PROLIFIC_PID=secret1").answer(frequency="8", confidence="3")
        Visitor(study).answer(frequency="0")
        Visitor(study).skip()
        Visitor(study)
        Visitor(study).answer(frequency="8").undo().answer(frequency="8", confidence="6")
        Visitor(study).answer(frequency="8", confidence="0")
        people.decide(study.participants.get(number=6), "leave_out", "me")
        asked = [each.table() for each in QUESTIONS]
        Study.objects.update(questionnaire=asked, parameters=["arm"], simulated=True)
        first = {"gender": "woman", "exit": 31, "remark": "=שלום"}
        study.participants.filter(number=1).update(background=first, parameters={"arm": "b"})
        study.participants.filter(number=2).update(background={"gender": False, "remark": None})
        study.participants.filter(number=5).update(parameters={"arm": "B"})

        researcher = Researcher(study)
        persons, answers = map(researcher.table, ("data-people.csv", "data-answers.csv"))
        self.assertEqual(
            list(map(said, persons)),
            [
                ["8", "3", "1.0", "0.5", "0.5"],
                ["0", NOT_APPLICABLE, "0.0", NOT_APPLICABLE, "0.0"],
                [SKIPPED] * 5,
                [NOT_ASKED] * 5,
                ["8", "6", "1.0", "1.0", "1.0"],
                ["8", "0", "1.0", "0.0", "0.0"],
            ],
        )
        self.assertEqual("".join(row["in_sample"] for row in persons), "110010")
        self.assertEqual("".join(row["n_answers"] for row in persons), "110011")
        self.assertEqual(
            [[row[x] for x in ("gender", "exit_2", "remark_given", "arm")] for row in persons[:2]],
            [["2", "31", "1", "1"], [NOT_APPLICABLE, NOT_ASKED, SKIPPED, NOT_ASKED]],
        )
        self.assertEqual(persons[4]["arm"], persons[0]["arm"])
        (tested,) = researcher.table("hypotheses.csv")
        counted = [row for row in answers if row["counted"] == "1"]
        self.assertEqual(fmean(float(row["supp"]) for row in counted), float(tested["support"]))
        codes = meanings(researcher)
        self.assertEqual(
            [codes["why_not", row["why_not"]] for row in answers],
            ["It counts", "It counts", "Skipped", "Undone", "It counts", "Left out"],
        )
        self.assertEqual(
            [codes[x, answers[0][x]] for x in ("rule", "if1", "if1_cat", "gender", "arm")],
            [f"{TIRED} → {COFFEE}", f"007: {TIRED}", "Mood", "woman", "b"],
        )
        self.assertEqual({row["simulated"] for row in persons + answers}, {"1"})

        tables = {"people": persons, "answers": answers}
        names = [f"data-{name}.{end}" for name in tables for end in ("sav", "dta")]
        files = {name: researcher.download(name) for name in names}
        self.assertNotIn("secret1", repr((tables, files)))
        letters = {".a": NOT_ASKED, ".b": SKIPPED, ".c": NOT_APPLICABLE}
        for name, data in haven.read(files).items():
            rows = tables[name[5:-4]]
            self.assertEqual(list(data), ["", *rows[0]])
            self.assertIn("SIMULATED", data[""]["title"][""])
            self.assertEqual(data["gender"]["codes"]["2"], "woman")
            for column in rows[0]:
                values = [letters.get(x, x) for x in data[column]["values"].values()]
                self.assertEqual(values, [x[column].removesuffix(".0") for x in rows], column)

    def test_a_typed_term_shows_once_it_is_approved_and_a_merged_one_as_what_it_counts_as(self):
        study = habits(rules=[], mining={"open_share": 1})
        Visitor(study).volunteer("see Dr Secret", COFFEE)
        Visitor(study).skip()
        researcher = Researcher(study)
        typed, skipped = researcher.table("data-answers.csv")
        self.assertEqual([typed[x] for x in ("open", "rule", "if1", "counted")], list("1000"))
        self.assertEqual([skipped[x] for x in ("open", "rule", "supp")], ["1", SKIPPED, SKIPPED])
        self.assertNotIn(b"Secret", researcher.download("data-codebook.csv"))
        moderation.count_as(study.terms.get(starting=False), TIRED, "me")
        typed = researcher.table("data-answers.csv")[0]
        self.assertEqual(
            (meanings(researcher)["if1", typed["if1"]], typed["counted"]), (TIRED, "1")
        )

    def test_a_running_confirmation_stays_blind(self):
        Visitor(study := habits()).answer()
        confirming.freeze(study, [keys.decode(study.listed_rules.get().key)], 2, "me")
        link, researcher = link_of(study, Link.Purpose.CONFIRM), Researcher(study)
        for wanted in ([WITHHELD] * 5, ["8", "6", "1.0", "1.0", "1.0"]):
            Visitor(address=link).finish(frequency="8", confidence="6")
            person = researcher.table("data-people.csv")[1]
            self.assertEqual((said(person, "c1_"), said(person)), (wanted, [NOT_ASKED] * 5))
            self.assertEqual((person["cohort"], person["in_sample"]), ("2", "0"))
            self.assertEqual(said(researcher.table("data-answers.csv")[1], ""), wanted)

    def test_a_later_wave_is_further_columns_and_further_rows_of_the_same_people(self):
        study = habits(questions=1)
        visitors = [Visitor(study).finish(frequency="8", confidence="3") for _ in range(3)]
        address = open_wave(study, rules=2)
        for visitor in visitors[:2]:
            again(visitor, address).finish(frequency="8", confidence="6")
        people.decide(study.participants.get(number=2), "leave_out", "me")
        researcher = Researcher(study)
        back, _, gone = researcher.table("data-people.csv")
        self.assertEqual(
            [[row[x] for row in (back, gone)] for x in ("came_w2", "h1_conf", "h1_conf_w2")],
            [["1", "0"], ["0.5", "0.5"], ["1.0", NOT_ASKED]],
        )
        self.assertEqual((back["r1_conf"], back["r1_conf_w2"]), (NOT_ASKED, "1.0"))
        rows = researcher.table("data-answers.csv")
        self.assertEqual(
            [row["id"] + row["wave"] + row["counted"] for row in rows],
            ["111", "121", "121", "210", "220", "220", "311"],
        )
        texts = drawn(researcher.open("mining:forest", query="?by=later-waves"))
        self.assertRegex(texts, r"Wave 1 Wave 2 .* 50 \[\d+, \d+\] 2 100 \[\d+, 100\] 1 ")
        self.assertIn(b"Forest plot of confidence by wave", researcher.download("report.html"))

    def test_viewers_get_no_rows_of_people(self):
        viewer = Researcher(habits(), Role.VIEWER)
        for name in ("data-people.sav", "data-answers.csv", "data-codebook.csv"):
            self.assertEqual(viewer.client.get(viewer.url("download", name)).status_code, 403)


class Screening(SiteTest):
    def test_votes_skips_and_checks_have_rows(self):
        study = filtering_study(questions=6, attention_checks=1)
        Visitor(study).skip().answer(vote="0").sit(vote="-2")
        researcher = Researcher(study)
        rows, codes = researcher.table("data-answers.csv"), meanings(researcher)
        self.assertEqual(
            Counter((row["vote"], row["yes"], row["counted"]) for row in rows),
            {
                (SKIPPED, SKIPPED, "0"): 1,
                ("0", NOT_APPLICABLE, "1"): 1,
                ("-2", "0", "1"): 4,
                (NOT_APPLICABLE, NOT_APPLICABLE, "0"): 1,
            },
        )
        item = rows[0]["item"]
        self.assertEqual((codes["item", item], rows[0]["item_id"]), (f"Item {item}", f"00{item}"))
        self.assertEqual(codes["vote", "-2"], "No, fairly sure")
        (person,) = researcher.table("data-people.csv")
        self.assertEqual([person[x] for x in ("n_answers", "n_skipped", "n_passed")], list("611"))
        for name in ("data-answers.sav", "data-answers.dta"):
            self.assertIn(b"No, fairly sure", researcher.download(name))
