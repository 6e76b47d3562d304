"""Datasets come out of SPSS and Stata files as they went in, whatever their texts are."""

import io

import pyreadstat
from django.test import SimpleTestCase

from crowdsite.files import datasets
from crowdsite.files.datasets import Dataset, Gap, Level, Type, Variable
from crowdsite.files.labelled import dta_chunks, sav_chunks
from tests.files import haven
from tests.site import rows_of

HEBREW, EMOJI = "שותה קפה " * 22 + "סוף", "😀" * 200
ALIKE = [f"{'a' * 99}{middle}{'z' * 100}" for middle in "12"]
VARIABLES = [
    Variable("late", HEBREW, level=Level.ORDINAL, codes={0: HEBREW, 1: EMOJI, 2: "a\nb\0"}),
    Variable("alike", EMOJI, codes=dict(enumerate(ALIKE))),
    datasets.measure("share", "A share"),
    datasets.measure("never", "Nobody got it"),
    Variable("remark_1", "Short", Type.TEXT),
    Variable("remark_2", "Long", Type.TEXT),
    Variable("remark_3", "Longer", Type.TEXT),
    Variable("asked", "When", Type.TIME, Level.SCALE),
]
TIME = "2025-12-31 23:59:59"
ROWS = [
    *[(Gap.NOT_ASKED, 0, Gap.WITHHELD, Gap.NOT_ASKED, "", "", "", TIME)] * 120,
    (Gap.SKIPPED, 1, 0.25, Gap.NOT_ASKED, "=1+1", HEBREW, EMOJI * 10, TIME),
    (1, 1, Gap.NOT_APPLICABLE, Gap.NOT_ASKED, 'a\0"b"\nc', EMOJI, "x" * 2045, TIME),
]
DATASET = Dataset("SIMULATED: " + HEBREW, VARIABLES, ROWS)


def last(variable, part="values"):
    return list(variable[part].values())[-3:]


class Files(SimpleTestCase):
    def test_haven_reads_values_labels_and_each_kind_of_missing(self):
        sets = {"full": DATASET, "empty": Dataset("Nobody", VARIABLES, [])}
        writers = {"sav": sav_chunks, "dta": dta_chunks}
        found = haven.read(
            {f"{n}.{end}": b"".join(w(x)) for n, x in sets.items() for end, w in writers.items()}
        )
        for end, (a, b, c, d) in {
            "sav": ("-99", "-98", "-97", "-96"),
            "dta": (".a", ".b", ".c", ".d"),
        }.items():
            with self.subTest(end):
                data = found[f"full.{end}"]
                self.assertEqual(list(found[f"empty.{end}"]), list(data))
                self.assertTrue(data[""]["title"][""].startswith("SIMULATED: שותה"))
                self.assertEqual(last(data["late"]), [a, b, "1"])
                self.assertEqual(last(data["late"], "missing"), ["TRUE", "TRUE", "FALSE"])
                self.assertEqual(last(data["share"]), [d, "0.25", c])
                self.assertEqual(last(data["share"], "missing"), ["TRUE", "FALSE", "TRUE"])
                self.assertEqual(last(data["never"]), [a] * 3)
                codes = data["late"]["codes"]
                self.assertEqual((codes[a], codes[b], codes["2"]), ("Not asked", "Skipped", "a b"))
                self.assertEqual(data["share"]["codes"], {c: "Not applicable", d: "Withheld"})
                for label in (codes["0"], data["late"]["label"][""]):
                    self.assertRegex(label, "^שותה[ שותהקפ…]+סוף$")
                for label in (codes["1"], data["alike"]["label"][""]):
                    self.assertRegex(label, "^😀{14,}…?😀+$")
                self.assertEqual(len(set(data["alike"]["codes"].values())), 2)
                self.assertEqual(last(data["remark_1"]), ["", "=1+1", 'a"b"\nc'])
                self.assertEqual(last(data["remark_2"]), ["", HEBREW, EMOJI])
                self.assertEqual(last(data["remark_3"]), ["", EMOJI * 10, "x" * 2045])
                self.assertEqual(last(data["asked"]), [TIME] * 3)

    def test_spss_is_told_the_levels_of_measurement(self):
        file = io.BytesIO(b"".join(sav_chunks(DATASET)))
        levels = pyreadstat.read_sav(file, metadataonly=True)[1].variable_measure
        self.assertEqual(list(levels.values())[:3], ["ordinal", "nominal", "scale"])

    def test_the_csv_has_codes_and_no_formula_and_the_codebook_cuts_nothing(self):
        row = rows_of(content := b"".join(DATASET.csv()))[-2]
        self.assertEqual((row["late"], row["never"], row["remark_1"]), ("-98", "-99", "=1+1"))
        self.assertIn(b",'=1+1,", content)
        book = rows_of(b"".join(datasets.codebook({"people": DATASET})))
        meanings = {(each["variable"], each["code"]): each["meaning"] for each in book}
        self.assertEqual((meanings["late", "1"], meanings["", "-97"]), (EMOJI, "Not applicable"))

    def test_no_real_value_is_taken_for_a_missing_one(self):
        for lowest, code in ((-95, -99), (-96, -999), (-100, -999), (-5000, -9999)):
            dataset = Dataset("", [Variable("x", "", lowest=lowest)], [])
            self.assertEqual(dataset.gaps[Gap.NOT_ASKED], code)

    def test_names_suit_every_program(self):
        given = ["id", "Âge?", "age", "with", "str80", "2nd", "גיל", "x" * 40, "x" * 41]
        names = [each.name for each in datasets.named((Variable(x, "") for x in given), ["id"])]
        wanted = ["id_2", "age", "age_2", "v_with", "v_str80", "v_2nd", "v"]
        self.assertEqual(names, [*wanted, "x" * 32, "x" * 30 + "_2"])
