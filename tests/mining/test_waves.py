"""Inviting the same people again, through the real pages."""

from crowdsite import replay
from crowdsite.bundle import Bundle
from crowdsite.studies.accounts import teams
from crowdsite.studies.design import deleting, lifecycle
from crowdsite.studies.models import Answer, Link, Participant, Role, Study
from crowdsite.studies.participants import erasure, links, pay, people
from crowdsite.studies.results import report
from crowdsite.studies.results.recomputing import recompute, stored_results
from mining.results import waves
from tests.pages import Page
from tests.site import (
    TERMS,
    Researcher,
    ScriptedVisitor,
    SiteTest,
    Visitor,
    link_of,
    mining_study,
    rows_of,
    scores_stopped,
    withdraw,
)

TIRED, COFFEE, HEADACHE, TEA, _ = TERMS
PAIRS = ((TIRED, COFFEE), (HEADACHE, TEA))
PROLIFIC = {"platform": "prolific", "exit_finished": "FIRST", "cost_per_answer": 0.5}
SONA = "https://uni.example/credit?experiment_id={}&survey_code={}"
DAILY, SOMETIMES, ALWAYS = "8", "2", "6"


def study_of(rules=1, **document):
    listed = [{"if": [a], "then": [b], "people": "everyone"} for a, b in PAIRS[:rules]]
    return mining_study(rules=listed, mining={"screen": False}, **{"questions": rules, **document})


def open_wave(study, rules=1, **exits):
    sides = [tuple((study.terms.get(text=text).pk,) for text in pair) for pair in PAIRS[:rules]]
    waves.begin(study, sides, exits, "me")
    return link_of(study, Link.Purpose.WAVE)


def as_prolific(name, submission="a"):
    return f"?PROLIFIC_PID={name}&SESSION_ID={submission * 24}"


def again(visitor, address, **options):
    """In a new tab of the same browser."""
    return Visitor(address=address, client=visitor.client, **options)


def logged(study):
    counting = study.answers.filter(undone=False).exclude(purpose="attention").order_by("seq")
    return list(counting.values_list("participant__number", "participant__wave"))


class Results(SiteTest):
    def test_the_page_the_files_the_report_and_the_replay_agree(self):
        study = study_of(**PROLIFIC)
        with scores_stopped():
            for n in range(13):
                first = Visitor(study, as_prolific(f"p{n}"))
                Participant.objects.filter(number=n + 1).update(group="ab"[n % 2])
                first.finish(frequency=DAILY, confidence=SOMETIMES if n < 11 else ALWAYS)
        Study.objects.filter(pk=study.pk).update(compare_by="arm")
        recompute(study := Study.objects.get(pk=study.pk))
        before, researcher = stored_results(study).summary, Researcher(study)
        researcher.open("mining:new-wave")
        self.assertIn("13 people have a first answer", researcher.page.text)
        self.assertIn("nobody could be credited", researcher.press("Open wave 2").page.text)
        researcher.press("Open wave 2", exit_finished="SECOND")
        self.assertIn(",".join(f"p{n}" for n in range(13)), researcher.page.source)

        address = link_of(study, Link.Purpose.WAVE)
        with scores_stopped():
            for n in range(12):
                back = Visitor(address=address + as_prolific(f"p{n}", "b"))
                if n < 11:
                    back.finish(frequency=DAILY, confidence=SOMETIMES if n % 2 else ALWAYS)
        recompute(study := Study.objects.get(pk=study.pk))
        self.assertEqual(study.ledger.spent, 13)
        self.assertEqual(stored_results(study).summary, before)
        text = researcher.open("mining:waves").press("Close this wave").page.text
        self.assertIn("Of 13 invited, 12 returned (92%) and 11 finished (85%)", text)
        self.assertIn("+41 points", text)
        self.assertNotIn("regression to the mean", text)

        everyone, a, b = researcher.table("waves.csv")
        wanted = {"pairs": "11", "lost": "2", "before_confidence": "0.25", "picked": "false"}
        wanted |= {"change_confidence": "0.409091", "attrition_confidence": "-0.75"}
        self.assertEqual(everyone, everyone | wanted)
        self.assertEqual(a, a | {"group": "a", "pairs": "6", "contrast_support": "0.75"})
        self.assertEqual(b, b | {"group": "b", "pairs": "5", "change_support": "0.0"})
        last = researcher.table("answers.csv")[-1]
        self.assertEqual(last, last | {"participant": "11", "wave": "2"})
        self.assertEqual(last["not_counted"], "later wave")
        listed = rows_of(researcher.bundle()["participants.csv"])
        self.assertEqual(
            [row["wave_2"] for row in listed[10:]], ["finished", "returned", "invited"]
        )
        bundle = Bundle(researcher.saved_bundle())
        self.assertEqual(len(replay.recompute(bundle)["waves"]), 3)
        self.assertEqual(replay.differences(bundle), [])

        own, shared = (Page(report.html(study, public=each)).text for each in (False, True))
        self.assertIn("12 returned and 11 finished", shared)
        for figure in ("+41 points", "a minus b"):
            self.assertIn(figure, own)
            self.assertIn(figure, shared)
        self.assertEqual(
            (own.count("−75 points"), shared.count("−75 points")), (2, 0)
        )  # Attrition.
        self.assertEqual(("25% → 66%" in own, "25% → 66%" in shared), (True, False))
        people.decide(study.participants.get(number=2), "leave_out", "me")
        self.assertEqual(researcher.table("waves.csv")[0]["pairs"], "10")
        self.assertNotIn("a minus b", Page(report.html(study, public=True)).text)

    def test_a_rule_picked_after_launch_is_warned_of_and_a_few_pairs_are_not_shared(self):
        study = study_of()
        person = Visitor(study).finish()
        again(person, open_wave(study, rules=2)).finish()
        self.assertIn(
            "1 of the 2 rules was picked after launch",
            Researcher(study).open("mining:waves").page.text,
        )
        shared = report.html(Study.objects.get(pk=study.pk), public=True)
        self.assertIn("2 rules that fewer than five", Page(shared).text)
        self.assertNotIn("data-changes", shared)


class ComingBack(SiteTest):
    def test_each_wave_on_prolific_is_a_sitting_with_its_own_exit_and_pay(self):
        study = study_of(**PROLIFIC)
        first = Visitor(study, as_prolific("ann")).finish()
        Visitor(study, as_prolific("idle"))
        address = open_wave(study, rules=2, exit_finished="SECOND")
        Visitor(study, as_prolific("late")).finish()
        lifecycle.move(study, Study.State.CLOSED, by="")
        for name in ("idle", "late", "stranger"):
            refused = Visitor(address=address + as_prolific(name, "b"))
            self.assertIn("only for people who took part before", refused.page.text)

        second = again(first, address + as_prolific("ann", "b")).finish()
        self.assertEqual((first.refresh().page.exit, second.page.exit), ("FIRST", "SECOND"))
        self.assertIn("only once", Visitor(address=address + as_prolific("ann", "c")).page.text)
        researcher = Researcher(study).open("mining:waves").press("Close this wave")
        self.assertEqual(again(first, address + as_prolific("ann", "b")).page.exit, "SECOND")
        third = open_wave(study, exit_finished="THIRD") + as_prolific("ann", "d")
        self.assertEqual(ScriptedVisitor(address=third).finish().page.exit, "THIRD")
        self.assertEqual(logged(study), [(1, 1), (3, 1), (1, 2), (1, 2), (1, 3)])
        self.assertEqual(researcher.download("prolific-bonuses.csv"), b"ann,0.50\nlate,0.50\n")
        self.assertEqual(researcher.download("prolific-bonuses-wave-2.csv"), b"ann,1.00\n")
        deleting.delete(study)
        self.assertFalse(Participant.in_any_wave.exists())

    def test_the_open_link_knows_a_browser_or_a_code(self):
        study = study_of()
        ann, bob = Visitor(study).finish(), Visitor(study).finish()
        address = open_wave(study)
        welcome = again(ann, address, agree=False)
        welcome.other_tab().submit("visit")
        welcome.submit("visit").finish()
        elsewhere = Visitor(address=address)
        self.assertIn("enter the private code", elsewhere.page.text)
        self.assertIn("not known", elsewhere.submit("code", code="ABCD").page.text)
        elsewhere.submit("code", code=bob.page.withdrawal_code.lower()).finish()
        self.assertEqual(logged(study), [(1, 1), (2, 1), (1, 2), (2, 2)])
        self.assertTrue(again(bob, address).page.is_finished)
        self.assertIn("not taken part before", again(elsewhere, link_of(study)).page.text)
        withdraw(study, elsewhere.page.withdrawal_code)
        self.assertEqual(logged(study), [(1, 1), (1, 2)])

    def test_sona_credits_the_new_id_and_never_matches_by_it(self):
        study = study_of(platform="sona", exit_finished=SONA.format(1, "XXXX"))
        ann = Visitor(study, "?id=11").finish()
        bob = again(ann, link_of(study) + "?id=22").finish()
        cat = Visitor(study, "?id=33").finish()
        address = open_wave(study, exit_finished=SONA.format(2, "XXXX"))
        self.assertEqual(again(cat, address + "?id=11").finish().page.exit, SONA.format(2, 11))
        self.assertIn("enter the private code", again(cat, address + "?id=55").page.text)
        in_the_lab = again(ann, address + "?id=44")
        in_the_lab.submit("code", code=bob.page.withdrawal_code).finish()
        self.assertEqual(logged(study)[3:], [(3, 2), (2, 2)])

    def test_a_personal_link_leads_on_and_a_stale_tab_adds_nothing_to_wave_1(self):
        study = study_of(rules=2, platform="team")
        teams.add_personal_links(study, ["Ann"])
        address = link_of(study, Link.Purpose.PERSONAL)
        stale = Visitor(address=address).answer()
        open_wave(study)
        researcher = Researcher(study)
        (invited,) = rows_of(researcher.client.get(researcher.url("mining:invitations", 2)).content)
        self.assertEqual(invited, invited | {"name": "Ann", "status": "invited"})
        back = again(stale, invited["personal_link"])
        self.assertIn("can no longer be undone", stale.other_tab().undo().page.text)
        self.assertIn("no longer being asked", stale.answer().page.text)
        self.assertTrue(stale.page.is_finished)
        self.assertNotIn("Answer more", stale.page.text + back.finish().page.text)
        self.assertEqual(logged(study), [(1, 1), (1, 2)])
        links.renew(study.links.get(name="Ann"), "me")
        self.assertEqual(back.refresh().response.status_code, 403)
        editor = Researcher(study, Role.EDITOR).open("mining:invitations", 2)
        self.assertEqual(editor.response.status_code, 403)

    def test_undo_repeats_skips_and_closing(self):
        study = study_of(**PROLIFIC)
        for name in ("ann", "bob", "cat"):
            Visitor(study, as_prolific(name)).finish()
        lifecycle.move(study, Study.State.CLOSED, by="")
        address = open_wave(study, rules=2, exit_finished="SECOND")
        ann, bob = (Visitor(address=address + as_prolific(name, "b")) for name in ("ann", "bob"))
        rule, double = ann.rule, ann.other_tab()
        ann.answer(), double.answer()
        self.assertEqual(ann.undo().rule, rule)
        ann.answer()
        self.assertIsNone(bob.skip().skip().page.exit)
        researcher = Researcher(study).open("mining:waves").press("Close this wave")
        self.assertIn("can no longer be undone", ann.other_tab().undo().page.text)
        self.assertEqual(ann.answer().page.exit, "SECOND")
        self.assertIn("has ended", Visitor(address=address + as_prolific("cat", "b")).page.text)
        self.assertEqual(logged(study)[3:], [(1, 2), (1, 2)])
        researcher.press("Reopen this wave")
        self.assertTrue(Visitor(address=address + as_prolific("cat", "b")).page.question)
        self.assert_equals_rebuild(study)

    def test_failed_checks_leave_out_that_wave_alone_until_it_is_put_back(self):
        study = study_of(questions=6, attention_checks=2)
        person = Visitor(study).answer()
        back = again(person, open_wave(study)).sit(passing=False)
        self.assertIn("attention checks were not answered", back.page.text)
        self.assertFalse(study.participants.get().left_out)
        researcher = Researcher(study)
        self.assertEqual(researcher.table("waves.csv")[0]["pairs"], "0")
        self.assertEqual(replay.differences(Bundle(researcher.saved_bundle())), [])
        researcher.open("mining:waves").press("Put back")
        self.assertEqual(researcher.table("waves.csv")[0]["pairs"], "1")

    def test_a_test_run_and_declining_store_nothing_so_the_wave_can_be_discarded(self):
        study = study_of(**PROLIFIC)
        Visitor(study, as_prolific("ann")).finish()
        address = open_wave(study, exit_finished="SECOND", exit_declined="NO")
        trial = Visitor(address=link_of(study, Link.Purpose.TEST) + "?wave=2").finish()
        self.assertEqual(trial.page.exit, "SECOND")
        ann = Visitor(address=address + as_prolific("ann", "b"), agree=False)
        self.assertEqual(ann.submit("decline", decline="1").page.exit, "NO")
        researcher = Researcher(study).open("mining:waves")
        researcher.press("Save the exits", exit_finished="OTHER")
        self.assertEqual(trial.refresh().page.exit, "OTHER")
        researcher.press("Discard it")
        self.assertEqual((study.waves.count(), study.listed_rules.count()), (0, 1))
        self.assertEqual(ann.visit(address).response.status_code, 404)


class Withdrawing(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = study_of(**PROLIFIC)
        self.first = Visitor(self.study, as_prolific("ann")).finish()
        self.address = open_wave(self.study, exit_finished="SECOND") + as_prolific("ann", "b")

    def test_an_id_alone_withdraws_only_what_its_browser_answered_in_any_wave(self):
        guesser = Visitor(address=self.address)
        self.assertIsNone(guesser.page.withdrawal_code)
        code = guesser.finish().page.withdrawal_code
        self.study.waves.update(closed="2027-01-01T00:00Z")
        again(guesser, open_wave(self.study) + as_prolific("ann", "c")).finish()
        self.assertEqual(logged(self.study), [(1, 1), (1, 2), (1, 3)])
        withdraw(self.study, code)
        self.assertEqual(logged(self.study), [(1, 1)])

    def test_a_later_code_from_the_first_browser_erases_every_wave_and_costs_no_pay(self):
        back = again(self.first, self.address).finish()
        owed = pay.totals(self.study)
        withdraw(self.study, back.page.withdrawal_code)
        self.assertFalse(Participant.in_any_wave.exists() or Answer.objects.exists())
        self.assertEqual(
            [(p.wave, p.paid_answers) for p in pay.payees(self.study)], [(1, 1), (2, 1)]
        )
        self.assertEqual(back.refresh().page.exit, "SECOND")
        self.assertEqual(Visitor(address=self.address).page.exit, "SECOND")
        erasure.erase_record(self.study.receipts.get(), "me")
        self.assertEqual(self.study.receipts.get().waves, {"2": {"paid": 1}})
        self.assertEqual(pay.totals(self.study), owed)

    def test_the_first_code_erases_what_another_browser_answered_later(self):
        Visitor(address=self.address).finish()
        withdraw(self.study, self.first.page.withdrawal_code)
        self.assertFalse(Participant.in_any_wave.exists() or Answer.objects.exists())
