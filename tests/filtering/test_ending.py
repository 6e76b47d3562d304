"""A screening ends when it should, and not before."""

from datetime import timedelta

from django.utils import timezone

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from crowdsite.studies.models import Link, Study
from crowdsite.studies.participants import links
from crowdsite.studies.results.recomputing import recompute
from crowdsite.studies.tasks import sweep
from tests.site import Researcher, SiteTest, Visitor, filtering_study, scores_stopped


def state():
    return Study.objects.values_list("state", "ending").get()


class Teams(SiteTest):
    """Of three items, they agree on the first."""

    def start(self, **document):
        self.study = filtering_study(items=3, criteria=1, **document)
        self.researcher = Researcher(self.study).open("recruit").submit("names", names="A\nB\nC")
        self.links = list(self.study.links.filter(purpose=Link.Purpose.PERSONAL))

    def read(self, member, vote):
        visitor = Visitor(address=self.links[member].get_absolute_url())
        while visitor.page.question:
            if visitor.pair[0] == "Item 1":
                visitor.answer(vote="3")
            else:
                visitor.skip() if vote is None else visitor.answer(vote=vote)

    def assert_reviewed(self, expected_state):
        rows = self.researcher.table("results.csv")
        self.assertEqual([row["decision"] for row in rows], ["kept", "review", "review"])
        self.assertEqual(state(), expected_state)
        self.assertEqual(self.researcher.open("filtering:review").page.text.count("Keep it"), 2)
        self.assert_equals_rebuild(self.study)
        self.assertEqual(differences(Bundle(self.researcher.saved_bundle())), [])

    def test_personal_links_make_a_team_with_the_platform_at_its_default(self):
        self.start()
        for member, vote in enumerate(("2", "-2", "0")):
            self.assertEqual(state(), ("open", ""))
            self.read(member, vote)
        self.assert_reviewed(("closed", "complete"))

    def test_someone_who_then_comes_by_the_open_link_gets_those_items(self):
        self.test_personal_links_make_a_team_with_the_platform_at_its_default()
        self.assertIn(Visitor(self.study).pair[0], ("Item 2", "Item 3"))
        self.assertEqual((state(), self.summary(self.study)["pending"]), (("open", ""), 2))

    def test_closing_it_by_hand_keeps_them_out(self):
        self.test_personal_links_make_a_team_with_the_platform_at_its_default()
        self.researcher.press("Turn newcomers away")
        self.assertIn("This study has ended", Visitor(self.study).page.text)

    def test_one_of_them_skips(self):
        self.start(platform="team")
        for member, vote in enumerate(("2", "-2", None)):
            self.read(member, vote)
        self.assert_reviewed(("closed", "complete"))

    def test_one_is_revoked_after_joining(self):
        self.start(platform="team")
        self.read(0, "2")
        self.read(1, "-2")
        Visitor(address=self.links[2].get_absolute_url())
        self.assertEqual(self.summary(self.study)["pending"], 2)
        links.revoke(self.links[2], by="")
        self.assert_reviewed(("closed", "complete"))

    def test_an_unused_link_holds_no_item_back_and_keeps_the_study_open_for_its_owner(self):
        self.start(platform="team")
        self.read(0, "2")
        self.read(1, "-2")
        self.assert_reviewed(("open", ""))
        self.assertIn("1 personal link is still unused", self.researcher.page.text)
        for _ in range(2):
            self.researcher.press("Keep it", reason="We talked it over.")
        self.assertEqual(state(), ("closed", "complete"))

    def test_a_full_study_ends_with_its_last_sitting_and_goes_on_with_more_places(self):
        study = filtering_study(items=8, questions=2, max_participants=2)
        first, second = Visitor(study), Visitor(study)
        first.finish()
        self.assertEqual(state(), ("open", ""))
        second.finish()
        self.assertEqual((state(), self.summary(study)["pending"]), (("closed", "complete"), 0))
        researcher = Researcher(study).open("filtering:review")
        self.assertIn("Nobody is left to vote on it", researcher.page.text)
        researcher.open("recruit").submit("max_participants", max_participants="9")
        self.assertEqual(state(), ("open", ""))

    def test_a_full_study_stops_waiting_for_someone_who_walked_away_and_takes_them_back(self):
        study = filtering_study(items=8, questions=2, max_participants=2)
        absent = Visitor(study)
        Visitor(study).finish()
        for minutes, expected in ((30, ("open", "")), (90, ("closed", "complete"))):
            then = timezone.now() - timedelta(minutes=minutes)
            study.participants.update(consented=then)
            study.leases.update(expires=then)
            sweep()
            self.assertEqual(state(), expected)
        researcher = Researcher(study)
        self.assertEqual(differences(Bundle(researcher.saved_bundle())), [])
        absent.answer().refresh().finish()
        self.assertEqual(
            list(study.participants.values_list("exit", "paid")), [("finished", 2)] * 2
        )


class PassingStates(SiteTest):
    def contradict(self, known_items, people):
        known = [{"item": n, "criterion": 1, "answer": "yes"} for n in range(1, known_items + 1)]
        study = filtering_study(items=40, criteria=1, known=known, questions=known_items)
        for _ in range(people):
            Visitor(study).finish(vote="-3")
        return study, self.summary(study)

    def test_three_contradictions_raise_no_warning(self):
        _, summary = self.contradict(3, people=3)
        self.assertEqual(
            [summary["criteria"][0][n] for n in ("contradicted", "flagged")], [3, False]
        )

    def test_a_doubtful_criterion_is_warned_of_while_the_voting_goes_on(self):
        study, summary = self.contradict(8, people=4)
        researcher = Researcher(study).open("findings")
        self.assertIn("data-flagged", researcher.page.source)
        unasked = [row for row in researcher.table("results.csv")[8:] if row["votes_1"] == "0"]
        self.assertEqual({row["decision"] for row in unasked}, {"pending"})
        self.assertEqual((state(), summary["rejected"]), (("open", ""), 0))
        self.assertTrue(Visitor(study).page.question)

    def test_resuming_with_nothing_pending_closes_the_study(self):
        researcher = Researcher(filtering_study(items=1)).open("filtering:item", 1).press("Pause")
        researcher.press("Keep it", reason="Mine").press("Resume")
        self.assertEqual(state(), ("closed", "complete"))
        self.assertIn("nothing is left to ask", researcher.page.text)

    def test_nobody_is_sent_away_while_a_closed_study_is_about_to_open_again(self):
        visitor = Visitor(study := filtering_study(items=1))
        researcher = Researcher(study).open("filtering:item", 1).press("Keep it", reason="Slip")
        with scores_stopped():
            researcher.press("Remove the override")
            self.assertTrue(visitor.answer().page.is_waiting)
        recompute(study)
        self.assertTrue(visitor.refresh().page.question)

    def test_a_closed_studys_pending_items_are_listed_for_review(self):
        researcher = Researcher(filtering_study(items=2)).open("filtering:review")
        self.assertIn("2 more items are still being voted on", researcher.page.text)
        self.assertEqual(researcher.press("Close").page.text.count("Keep it"), 2)
