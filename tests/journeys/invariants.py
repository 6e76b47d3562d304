"""What must hold after every step of a `CarelessStudy`."""

import re
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from tests.site import Person, rows_of

COST = Decimal("0.07")
EXITS = {f"exit_{how}": how.upper() for how in ("finished", "no_work", "declined", "failed")}
ANY_TYPED = re.compile(r"\bzq(?:[a-h][xy]|\d+z)\b")


class Invariants:
    def numbers(self):
        rows = rows_of(self.get("export/identities.csv"))
        return {row["platform_id"] or row["name"]: row["participant"] for row in rows}

    def check(self):
        self.world.settle()
        self.world.check()
        self.folder = tempfile.TemporaryDirectory()
        (path := Path(self.folder.name) / "bundle.zip").write_bytes(self.get("export/bundle.zip"))
        self.bundle = Bundle(path)
        self.test.assertEqual(differences(self.bundle), [])
        answers, results = self.bundle.rows("answers"), self.bundle.rows("results")
        self.check_stored(answers)
        dashboard = self.page("").page
        paid = sum(len(person.answers) for person in self.people)
        self.test.assertEqual(dashboard.find(r"data-answers>([^<]*)"), f"{paid:,}")
        self.test.assertEqual(dashboard.find(r"data-cost>([^<]*)"), str(paid * COST))
        counted = [row for row in answers if not row["not_counted"]]
        coded = rows_of(self.get("export/data-answers.csv"))
        self.test.assertCountEqual(
            [int(row["answer"]) for row in coded if row["counted"] == "1"],
            [row["answer"] for row in counted],
        )
        check = self.check_mining if self.kind == "mining" else self.check_filtering
        check(counted, results, dashboard.text if answers else "")

    def check_stored(self, answers):
        """Each person's standing answers are those that they sent, and no others."""
        numbers = self.numbers()
        for person in self.present():
            rows = [r for r in answers if str(r["participant"]) == numbers[person.name]]
            standing = [row for row in rows if not row["undone"]]
            self.test.assertEqual(len(standing), len(person.answers), person)
            name, column = ("vote", "vote") if self.kind == "filtering" else ("condition_1", "if_1")
            stored = [
                str(r[column])
                for r in standing
                if r.get("question", "open") == "open" and r[column] is not None
            ]
            self.test.assertCountEqual(
                stored, [sent[name] for sent in person.answers if name in sent]
            )
        self.test.assertEqual(
            numbers.keys(), {person.name for person in self.people if person.erased != "wholly"}
        )

    def check_filtering(self, counted, results, dashboard):
        votes = {(row["item"], n): row[f"votes_{n}"] for row in results for n in (1, 2, 3)}
        self.test.assertEqual(
            Counter((row["item"], row["criterion_number"]) for row in counted), +Counter(votes)
        )
        self.test.assertEqual(
            len(rows_of(self.get("export/crowd-kit.csv"))),
            sum(bool(row["vote"]) for row in counted),
        )
        states = Counter(row["decision"] for row in results)
        self.test.assertEqual(self.get("export/kept.ris").count(b"ER  - "), states["kept"])
        if counted:
            self.test.assertIn(f"{states['kept']} kept, {states['rejected']} rejected", dashboard)

    def check_mining(self, counted, results, dashboard):
        terms = {term["id"]: term for term in self.bundle.decisions["terms"]}
        roots = {term["text"]: self._root(terms, term) for term in terms.values()}
        asked = Counter()
        for row in counted:
            sides = [
                {roots[row[f"{s}_{n}"]]["text"] for n in (1, 2, 3) if row[f"{s}_{n}"]}
                for s in ("if", "then")
            ]
            asked[frozenset(sides[0]), frozenset(sides[1] - sides[0])] += (
                row["question"] == "closed"
            )
            self.test.assertTrue(row["approved"])
        for row in results:
            sides = (
                frozenset(filter(None, (row[f"{s}_{n}"] for n in (1, 2, 3))))
                for s in ("if", "then")
            )
            self.test.assertEqual(row["people"], asked[tuple(sides)], row)
        if counted:
            undecided = sum(row["state"] == "undecided" for row in results)
            self.test.assertIn(f", {undecided:,} undecided", dashboard)
        self.check_nothing_unapproved_shows(terms, roots)
        if self.is_confirming:
            ended_at = self.bundle.decisions["confirmation"]["last_answer"]
            self.test.assertEqual(ended_at, self.final or ended_at)
            said = {
                r["frequency"] for r in self.bundle.rows("answers") if r["purpose"] == "confirm"
            }
            self.test.assertTrue(ended_at is not None or said <= {None})

    def check_nothing_unapproved_shows(self, terms, roots):
        shown = {term["text"] for term in terms.values() if term["status"] == "approved"}
        decided = (frozenset(shown), self.final)
        if decided != self.last_decided:  # Its figures make the shared page slow.
            page = Person(self.world.browser()).visit(self.shared).page
            self.test.assertLessEqual(set(ANY_TYPED.findall(page.text_with_figures)), shown)
        self.last_decided = decided
        if self.last_page:
            person, page = self.last_page
            # A frozen rule is asked as it was frozen, also if its term has been merged since.
            merged = {t for t, root in roots.items() if root["status"] == "approved"}
            allowed = (merged if self.is_confirming else shown) | person.typed
            self.test.assertLessEqual(set(ANY_TYPED.findall(page.source)), allowed)
            self.last_page = None

    @staticmethod
    def _root(terms, term):
        while term["merged_into"]:
            term = terms[term["merged_into"]]
        return term

    def check_pay(self):
        listed = [person for person in self.people if person.erased != "wholly"]
        rows = {
            r["platform_id"] or r["name"]: r for r in rows_of(self.get("export/identities.csv"))
        }
        for person in listed:
            row = rows[person.name]
            self.test.assertEqual(int(row["paid_answers"]), len(person.answers), person)
            if not (person.erased or self.is_team):
                self.test.assertEqual(EXITS.get(f"exit_{row['exit']}"), person.exit, person)
            elif person.exit:
                self.test.assertTrue(row["exit"], person)
        if not self.is_team:
            self.test.assertCountEqual(
                self.get("export/prolific-bonuses.csv").decode().split(),
                [f"{each.name},{len(each.answers) * COST}" for each in listed if each.answers],
            )
