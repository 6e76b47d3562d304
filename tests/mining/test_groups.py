"""The findings split by group, on pages, in files and for outsiders."""

from crowdsite import replay
from crowdsite.bundle import Bundle
from crowdsite.studies.models import Study
from crowdsite.studies.participants import people
from crowdsite.studies.results import report
from crowdsite.studies.results.recomputing import recompute
from mining.analysis import keys
from mining.engine.rules import Rule, RuleAnswer
from mining.simulation import demo
from tests.pages import Page
from tests.site import TERMS, Researcher, SiteTest, mining_study, rows_of, scores_stopped

TIRED, COFFEE, HEADACHE, TEA, WALK = TERMS
APART, ALIKE = Rule.of([TIRED], [COFFEE]), Rule.of([HEADACHE], [TEA])
GROUPS = ["men"] * 20 + ["women"] * 30 + ["otherwise"] * 2


def split_study(named=True, hypotheses=()):
    rules = [{"if": list(each.condition), "then": list(each.outcome)} for each in hypotheses]
    background = ["Gender? | men | women | otherwise"]
    study = mining_study(background=background, rules=rules, mining={"screen": False})
    Study.objects.filter(pk=study.pk).update(compare_by="about_1" * named, simulated=True)
    study.refresh_from_db()
    answers = []
    for person, group in enumerate(GROUPS):
        said = (0.5, 0.75)[person % 2] if group == "men" else (0, 0.25)[person % 2]
        answers.append(RuleAnswer(person, APART, 1 / 7, said))
        answers.append(RuleAnswer(person, ALIKE, 1 / 7, (0.25, 0.5, 0.75)[person % 3]))
    with scores_stopped():
        demo.store(study, answers, {person: person + 1 for person in range(len(GROUPS))})
    for number, group in enumerate(GROUPS, 1):
        theirs = {"background": {"about_1": group}, "group": group * named}
        study.participants.filter(number=number).update(**theirs)
    recompute(study := Study.objects.get(pk=study.pk))
    return study


class Groups(SiteTest):
    def test_the_page_the_file_the_report_and_the_replay_agree(self):
        study = split_study()
        researcher = Researcher(study).open("findings")
        self.assertIn("1 rule differs between the groups", researcher.page.text)
        self.assertEqual(researcher.page.source.count("data-differs"), 1)
        text = researcher.open("mining:groups").page.text
        self.assertIn("men: 20 people. women: 30 people. Left out of this split: 2", text)
        self.assertIn("1 rule differs, of 2 looked at", text)
        self.assertIn("+50 points", text)

        men, women, *alike = rows = researcher.table("groups.csv")
        wanted = {
            "people": "20",
            "confidence": "0.625",
            "difference_confidence": "0.5",
            "differs": "true",
        }
        self.assertEqual(men, men | wanted)
        self.assertEqual(women, women | {"confidence": "0.125", "difference_confidence": ""})
        self.assertEqual([each["differs"] for each in alike], ["false"] * 2)
        self.assertEqual(
            rows_of(researcher.client.get(researcher.url("mining:groups-file")).content), rows
        )
        bundle = Bundle(researcher.saved_bundle())
        self.assertEqual(
            (len(replay.recompute(bundle)["groups"]), replay.differences(bundle)), (4, [])
        )
        self.assertIn("+50 points", researcher.download("report.html").decode())

        people.decide(study.participants.get(number=1), "leave_out", "me")
        self.assertIn("men: 19 people.", researcher.open("mining:groups").page.text)
        self.assert_equals_rebuild(study)

    def test_a_grouping_that_was_not_named_splits_too_and_says_so(self):
        researcher = Researcher(study := split_study(named=False))
        self.assertNotIn("between the groups", researcher.open("findings").page.text)
        slug = keys.to_slug([[study.terms.get(text=text).pk] for text in (TIRED, COFFEE)])
        text = researcher.open("mining:rule", slug, query="?by=about_1").page.text
        self.assertIn("+50 points", text)
        self.assertIn("was not named before launch", text)
        self.assertNotIn("asked more people", text)
        self.assertIn(
            "None that match", researcher.open("mining:groups", query="?by=x&q=fly").page.text
        )

    def test_outsiders_see_no_group_of_fewer_than_five_not_even_by_subtraction(self):
        study = split_study(hypotheses=[APART])
        shared = Page(report.html(study, public=True)).text
        self.assertIn("1 rule differs", shared)
        self.assertNotRegex(shared, "otherwise:|men: 20|Forest plot of confidence by")
        self.assertNotIn("+50 points", shared)
        for person in study.participants.filter(group="otherwise"):
            people.decide(person, "leave_out", "me")
        self.assertIn("+50 points", Page(report.html(study, public=True)).text)
