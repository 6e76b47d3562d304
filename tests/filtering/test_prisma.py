"""A review's PRISMA figure, and its report."""

import random
from xml.etree import ElementTree

from crowdsite.studies.models import Study
from crowdsite.studies.results.recomputing import current_results
from crowdsite.studies.workers import jobs
from filtering.design import duplicates, searches
from filtering.models import items_of, records_of, searches_of
from filtering.results import prisma_figure
from filtering.results.prisma import Prisma
from tests.filtering.reviewing import paper, shouted
from tests.filtering.test_review import OUTCOME, POPULATION, ReviewTest, review_study, team_of
from tests.site import Person


class Figure(ReviewTest):
    def boxes(self, study, update=None):
        study = Study.objects.get(pk=study.pk)
        grid, headings = prisma_figure.grid_of(Prisma(study, current_results(study), update))
        return grid, [column for column, label in headings.items() if "Identification" in label]

    def assert_adds_up(self, study, update):
        """By the numbers as they are drawn. Gives the records identified, and the reports."""
        (grid, columns), identified, included = self.boxes(study, update), 0, 0

        def total(column, row):
            lines = [line for line in grid[column, row] if line.n is not None]
            depth = (
                0 if row == 3 else max(line.depth for line in lines) * (row == 0 == column - main)
            )
            return sum(
                line.n for line in lines if line.depth >= depth and (row < 3 or not line.depth)
            )

        for main in columns:
            for row in range(3):
                self.assertEqual(total(main, row) - total(main + 1, row), total(main, row + 1))
            whole, *reasons = grid[main + 1, 3]
            self.assertEqual(whole.n, sum(line.n for line in reasons))
            identified += total(main, 0)
            included += total(main, 3) - whole.n
        self.assertEqual(included, grid[columns[0], 4][1].n)
        if (0, 5) not in grid and (1, 5) in grid:
            self.assertEqual(
                [a.n + b.n for a, b in zip(grid[0, 0], grid[1, 4], strict=False)],
                [line.n for line in grid[1, 5]],
            )
        return identified, included

    def act(self, rng, people):
        person, study = rng.choice(people), people[0].fresh
        items, kind = list(items_of(study)), rng.random()
        if kind < 0.15 or len(items) < 2:
            names = rng.sample(["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"], 3)
            latest = max((each.update for each in searches_of(study)), default=0)
            details = {"kind": rng.choice(["database", "register", "other"]), "corrects": "new"}
            details["update"] = latest + (searches_of(study).exists() and rng.random() < 0.4)
            records = [rng.choice([paper, shouted])(name) for name in names]
            person.search(rng.choice(["PubMed", "Embase"]), *records, **details)
        elif kind < 0.18 and searches_of(study).count() > 1:
            jobs.hurry(searches.delete(rng.choice(searches_of(study)), ""))
        elif kind < 0.21:
            duplicates.merge(*rng.sample(items, 2), "")
        elif kind < 0.24 and (merged := records_of(study).exclude(duplicate_of=None)):
            duplicates.undo_merge(rng.choice(merged), "")
        elif kind < 0.27:
            item = rng.choice(items)
            person.post("filtering:record", item.number, id=item.pk, remove="1", reason="Retracted")
        else:
            stage, number = rng.choice([1, 2]), rng.choice(items).number
            said = ["include"] * 4 + [
                POPULATION,
                OUTCOME,
                "maybe" if stage == 1 else "not retrieved",
            ]
            for each in people[: rng.choice([1, 2, 2])]:
                settles = {"settles": "1"} if rng.random() < 0.1 else {}
                each.on(
                    number, rng.choice(said), stage, study_name=rng.choice(["", "A"]), **settles
                )

    def test_the_boxes_add_up_after_any_actions(self):
        reports = 0
        for seed in range(2):
            rng, study = random.Random(seed), review_study(1, full_text_people=1 + seed)
            people = team_of(study)
            for _ in range(45):
                self.act(rng, people)
                identified, included = self.assert_adds_up(study, None)
                self.assertEqual(identified, records_of(people[0].fresh).count())
                updates = {0, *searches_of(study).values_list("update", flat=True)}
                parts = [self.assert_adds_up(study, update) for update in updates]
                self.assertEqual(list(map(sum, zip(*parts, strict=True))), [identified, included])
                reports = max(reports, included)
            self.assertEqual(included, list(people[0].decisions().values()).count("included"))
            self.assert_replays(people[0])
        self.assertGreater(reports, 1)

    def test_it_comes_as_editable_svg_pdf_and_png_and_counts_reports_of_one_study_once(self):
        owner, _ = team_of(review_study(3, checked_percent=0, full_text_people=1))
        owner.through("include")
        for number, name in ((1, "SLEEP-1"), (2, "sleep-1"), (3, "")):
            owner.on(number, "include", 2, study_name=name)
        svg, pdf, png = (
            owner.client.get(owner.url("filtering:prisma-file", "all", form)).content
            for form in ("svg", "pdf", "png")
        )
        texts = " ".join(each.text for each in ElementTree.fromstring(svg).findall(".//{*}text"))
        self.assertIn(
            "Studies included in review (n = 2) Reports of included studies (n = 3)", texts
        )
        self.assertEqual((pdf[:4], png[1:4]), (b"%PDF", b"PNG"))

    def test_the_shared_report_names_no_reviewer(self):
        first, second = team_of(review_study(2))
        for stage in (1, 2):
            for person in (first, second):
                person.on(1, "include", stage, note="my own note")
        first.open("exports").press("Make a link")
        page = Person().visit(first.page.find(r'href="[^"]*?(/results/[^"]*)"')).page
        self.assertRegex(page.text, "1 included.*Paper 1.*PRISMA 2020 flow diagram.*by 2 reviewers")
        self.assertNotRegex(page.source.partition("<body>")[2], "user0|my own note|articipant")
