"""A team screens a review through its pages."""

import io
import re

import rispy

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from crowdsite.studies.design import lifecycle, making
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results.recomputing import current_results
from filtering.design import duplicates
from filtering.models import Judgement, Setup, items_of
from filtering.results.finding_records import highlighted
from tests.filtering.reviewing import Reviewer, paper
from tests.site import SiteTest, make_study, rows_of, scores_stopped

POPULATION, OUTCOME = "Wrong population", "Wrong outcome"


def review_study(items=3, launch=True, **settings):
    if isinstance(items, int):
        items = [{"title": f"Paper {n}", "text": f"Abstract {n}"} for n in range(1, items + 1)]
    document = {"kind": "review", "items": items, "criteria": ["Adults?", "A trial?"]}
    return make_study({**document, "review": settings}, launch)


class Screener(Reviewer):
    @property
    def record(self):
        number = self.page.find(r">Record (\d+)")
        return number and int(number)

    def screen(self, stage=1):
        return self.open("filtering:screen" if stage == 1 else "filtering:full-texts")

    def say(self, said, **fields):
        """A choice, or a reason for excluding."""
        is_choice = said in ("include", "maybe", "exclude", "not retrieved")
        return self.submit("stage", **{"choice" if is_choice else "reason": said}, **fields)

    def on(self, number, said, stage=1, **fields):
        item = self.study.all_items.get(number=number)
        name = "choice" if said in ("include", "maybe", "exclude", "not retrieved") else "reason"
        return self.post("filtering:vote", id=item.pk, stage=stage, **{name: said}, **fields)

    def through(self, said, stage=1):
        self.screen(stage)
        while self.record:
            self.say(said(self.record) if callable(said) else said)
        return self

    def decisions(self):
        return {int(row["item"]): row["decision"] for row in self.table("results.csv")}

    def listed(self, query):
        self.open("filtering:papers", query=f"?{query}")
        return [int(n) for n in re.findall(r'/papers/(\d+)/"', self.page.source)]

    def file(self, query):
        return b"".join(
            self.client.get(f"{self.url('filtering:papers')}?{query}").streaming_content
        )


def team_of(study, size=2):
    return [Screener(study, Role.EDITOR if n else Role.OWNER) for n in range(size)]


class ReviewTest(SiteTest):
    def assert_replays(self, person):
        self.assert_equals_rebuild(person.study)
        self.assertEqual(differences(Bundle(person.saved_bundle())), [])


class Screening(ReviewTest):
    def test_a_review_is_offered_beside_the_crowd_and_has_no_participants_pages(self):
        owner = Screener()
        owner.visit("/new/").press("Create the study", title="Sleep", kind="review")
        owner.study = Study.objects.get()
        self.assertIn("Upload your databases’ exports", owner.page.text)
        self.assertFalse(owner.study.links.exists())
        for page in ("recruit", "consent", "participants", "rehearse", "try", "filtering:review"):
            self.assertEqual(owner.client.get(owner.url(page)).status_code, 404, page)
        for page in ("basics", "settings", "filtering:criteria", "filtering:prisma", "exports"):
            self.assertNotIn("articipant", owner.open(page).page.text, page)

    def test_each_record_goes_to_two_people_with_all_criteria_on_the_page(self):
        first, second, third = team_of(review_study(6), 3)
        self.assertRegex(first.screen().page.text, r"Adults\?.*A trial\?")
        for _ in range(4):
            for person in (first, second, third):
                if person.screen().record:
                    person.say("exclude")
        self.assertEqual(Judgement.objects.count(), 12)
        self.assertEqual(set(first.decisions().values()), {"excluded on title and abstract"})
        self.assertIn("No title or abstract is left", first.screen().page.text)
        self.assert_replays(first)

    def test_a_record_that_two_people_hold_or_have_just_voted_on_goes_to_no_third(self):
        first, second, third = team_of(review_study(), 3)
        with scores_stopped():
            held = first.screen().record
            first.say("include")
            self.assertEqual(second.screen().record, held)
            self.assertNotEqual(third.screen().record, held)
            self.assertEqual(second.refresh().record, held)

    def test_nobody_sees_a_vote_before_the_second_is_in(self):
        first, second = team_of(review_study(1))
        first.screen().say(POPULATION, note="only mice", tags="rodents")
        pages = [("filtering:paper", 1), ("filtering:screen",), ("filtering:conflicts",)]
        seen = [second.open(*page).page.source for page in pages]
        seen += [second.download(name).decode() for name in ("answers.csv", "records.csv")]
        self.assertNotRegex(" ".join(seen), "only mice|rodents|: exclude|,exclude")
        self.assertEqual((second.listed("q=mice"), first.listed("q=mice")), ([], [1]))
        self.assert_replays(second)
        second.screen().say("maybe")
        self.assertRegex(second.open("filtering:conflicts").page.text, "user0 exclude .* only mice")
        self.assertEqual(second.table("answers.csv")[0]["note"], "only mice")

    def test_a_third_person_settles_a_conflict_and_a_stale_page_does_not(self):
        first, second, third = team_of(review_study(1), 3)
        first.through("include"), second.through("exclude")
        self.assertEqual(first.decisions(), {1: "conflict on title and abstract"})
        first.open("filtering:conflicts"), third.open("filtering:conflicts")
        self.assertIn("No conflicts", third.say(OUTCOME, note="talked it over").page.text)
        self.assertEqual(first.say("include").response.status_code, 409)
        (row,) = first.table("records.csv")
        self.assertEqual((row["reason"], row["notes"]), (OUTCOME, "user2: talked it over"))
        self.assert_replays(first)

    def test_any_own_vote_can_be_changed_and_a_repeat_changes_nothing(self):
        first, second = team_of(review_study())
        stale = first.screen().other_tab()
        record = first.record
        first.through("exclude"), second.through("include")
        stale.say("exclude")
        self.assertEqual(Judgement.objects.count(), 6)
        self.assertEqual(first.listed("mine=exclude")[-1], record)
        first.open("filtering:paper", record).say("include")
        self.assertIn(f"Your vote on record {record} is changed", first.page.text)
        self.assertEqual(first.decisions()[record], "full text to assess")
        self.assertEqual(first.table("answers.csv")[0]["not_counted"], "changed later")
        self.assertRegex(first.open("findings").page.source, r">3</td>.*>0%</td>.*>0\.00</td>")
        self.assert_replays(first)

    def test_a_record_that_is_put_off_comes_last(self):
        first, _ = team_of(review_study())
        record, order = first.screen().record, []
        first.submit("later", later="1")
        while first.record:
            order.append(first.record)
            first.say("include")
        self.assertEqual((len(order), order[-1]), (3, record))

    def test_a_pilot_record_is_hidden_from_whoever_has_yet_to_vote_on_it(self):
        first, second, third = team_of(review_study(1, pilot=1), 3)
        first.through("include"), second.through("exclude")
        self.assertIn("No conflicts", third.open("filtering:conflicts").page.text)
        self.assertNotIn("user0", third.open("filtering:paper", 1).page.text)
        self.assertEqual(third.listed("decision=to+screen"), [1])
        self.assertNotIn("user0", third.open("filtering:papers", query="?format=csv").page.text)
        third.through("include")
        self.assertIn("user0", third.open("filtering:conflicts").page.text)
        self.assertEqual(third.open("findings").page.source.count('data-label="Kappa"'), 3)

    def test_a_full_text_needs_a_reason_and_may_not_be_retrieved(self):
        first, second = team_of(review_study(4))
        for person in (first, second):
            person.through("maybe")
        first.screen(2).say("exclude", note="kept in the form")
        self.assertRegex(first.page.source, "(?s)choose a reason.*kept in the form")
        said = {1: "include", 2: "not retrieved", 3: POPULATION, 4: POPULATION}
        first.through(said.get, 2), second.through({**said, 4: OUTCOME}.get, 2)
        self.assertEqual(
            list(first.decisions().values()),
            ["included", "not retrieved", "excluded on full text", "conflict on full text"],
        )
        self.assert_replays(first)

    def test_votes_follow_a_merge_and_its_undoing(self):
        first, second = team_of(study := review_study(2))
        first.on(1, "include"), second.on(2, "exclude")
        duplicates.merge(*items_of(study), "")
        self.assertEqual(first.decisions(), {1: "conflict on title and abstract"})
        self.assertIsNone(second.screen().record)
        duplicates.undo_merge(study.all_items.get(number=2), "")
        self.assertEqual((first.screen().record, second.screen().record), (2, 1))
        self.assert_replays(first)

    def test_excluding_a_papers_second_record_does_not_exclude_it_once_they_are_merged(self):
        for kept in (1, 2):
            team = team_of(study := review_study(2))
            for person in team:
                person.on(kept, "include"), person.on(kept, "include", stage=2)
                person.on(3 - kept, "exclude")
            duplicates.merge(*items_of(study), "")
            self.assertEqual(team[0].decisions(), {1: "included"})
            aside = [row["not_counted"] for row in team[0].table("answers.csv")]
            self.assertEqual(aside, ["", "", "repeat"] * 2)
            self.assertIn("included", team[0].open("filtering:paper", 1).page.text)
            for person in team:
                person.on(1, "exclude")
            self.assertEqual(team[0].decisions(), {1: "excluded on title and abstract"})
            self.assert_replays(team[0])

    def test_a_settlement_ends_with_the_merge_that_made_its_conflict(self):
        first, second = team_of(study := review_study(2))
        first.on(1, "include"), second.on(2, "exclude")
        duplicates.merge(*items_of(study), "")
        first.open("filtering:conflicts").say("include")
        self.assertEqual(first.decisions(), {1: "full text to assess"})
        duplicates.undo_merge(study.all_items.get(number=2), "")
        self.assertEqual(first.decisions(), {1: "to screen", 2: "to screen"})
        self.assertEqual(second.screen().record, 1)

    def test_merging_pilot_records_reopens_no_other(self):
        first, second = team_of(study := review_study(6, pilot=2, checked_percent=0))
        first.through("include"), second.through("include")
        pilot = current_results(first.fresh).columns["pilot"].tolist()
        duplicates.merge(*items_of(study).filter(number__in=pilot), "")
        self.assertEqual(list(first.decisions().values()), ["full text to assess"] * 5)

    def test_a_note_outlives_putting_off_and_a_second_tab(self):
        first, _ = team_of(review_study(1))
        stale = first.screen().other_tab()
        first.submit("later", later="1", note="Ask the authors")
        self.assertRegex(first.page.text, "A note is saved with a decision.*Ask the authors")
        first.say("include", tags="rct")
        stale.say("maybe")
        last = Judgement.objects.latest("answer__seq")
        self.assertEqual((last.choice, last.note, last.tags), ("maybe", "Ask the authors", ["rct"]))

    def test_settings_cannot_rewrite_what_was_done(self):
        first, second = team_of(review_study(2))
        first.through(POPULATION), second.through(POPULATION)
        first.open("settings").submit("reasons", reasons="Not adults")
        self.assertIn("Keep “Wrong population” as it is", first.page.text)
        first.open("settings").submit("reasons", checked_percent="0", pilot="2")
        self.assertEqual(
            (first.fresh.filtering.checked_percent, first.fresh.filtering.pilot), (0, 0)
        )
        report = first.download("report.html").decode()
        self.assertIn("abstracts, 2 had the votes of at least two", report)

    def test_a_closed_review_offers_no_vote(self):
        first, _ = team_of(study := review_study())
        self.assertIn("Your vote", first.open("filtering:paper", 1).page.text)
        lifecycle.move(study, Study.State.CLOSED, by="")
        self.assertNotIn("Your vote", first.open("filtering:paper", 1).page.text)

    def test_a_paused_review_gives_no_record_and_keeps_a_vote_that_was_under_way(self):
        first, _ = team_of(study := review_study())
        first.screen()
        lifecycle.move(study, Study.State.PAUSED, "")
        self.assertIn("The review is paused", first.say("include").page.text)
        self.assertEqual(Judgement.objects.count(), 1)

    def test_its_study_file_makes_the_same_review(self):
        owner, _ = team_of(study := review_study(pilot=2, reasons=["Mice"], words_for=["trial"]))
        copy = making.clone(study).filtering
        self.assertEqual((copy.pilot, copy.reasons, copy.words_for), (2, ["Mice"], ["trial"]))
        self.assertIn(
            "Give at least one", owner.open("settings").submit("pilot", reasons="").page.text
        )


class Finding(ReviewTest):
    def test_words_are_marked_whole_in_any_script_and_text_stays_text(self):
        setup = Setup(
            words_for=["random*", "rat", "睡眠", "*"], words_against=["non-randomised", "<b>"]
        )
        self.assertEqual(
            highlighted("Randomly rated <b> non-randomised rat 的睡眠质量 & so", setup),
            '<mark class="for">Randomly</mark> rated <mark class="against">&lt;b&gt;</mark> '
            '<mark class="against">non-randomised</mark> <mark class="for">rat</mark> '
            '的<mark class="for">睡眠</mark>质量 &amp; so',
        )

    def test_search_covers_every_field_and_any_set_goes_out_with_its_votes(self):
        first, second = team_of(study := review_study(0, launch=False))
        ada = paper("Ada", "Naps help.", authors=("Müller, Ö",), doi="10.1000/ada")
        first.search("PubMed", ada, paper("Bo", "Coffee harms.", journal="Dusk"))
        lifecycle.move(Study.objects.get(pk=study.pk), Study.State.OPEN, "")
        first.on(1, POPULATION, note="=1+1", tags="nap,  teens ,nap"), second.on(1, "exclude")
        for query, found in {
            **{
                query: [1]
                for query in ["MÜLLER", "10.1000/ada", "naps help", "teens", '"naps help"']
            },
            "dusk": [2],
            "sleep 2021": [1, 2],
            '"help naps"': [],
            "journal_": [],
        }.items():
            self.assertEqual(second.listed(f"q={query}"), found, query)
        (row,) = rows_of(second.file("q=teens&format=csv"))
        self.assertEqual((row["tags"], row["notes"]), ("nap, teens", "user0: =1+1"))
        self.assertEqual(row["abstract_votes"], f"user0: exclude ({POPULATION}); user1: exclude")
        (record,) = rispy.load(io.StringIO(second.file("q=teens&format=ris").decode(), None))
        self.assertEqual((record["authors"], record["doi"]), (["Müller, Ö"], "10.1000/ada"))
        self.assertLessEqual({f"reason: {POPULATION}", "notes: user0: =1+1"}, set(record["notes"]))
