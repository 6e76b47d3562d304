"""Each way in, from arrival to its exit. Exit addresses are checked and never followed."""

from unittest import mock

from django.test import Client

from crowdsite.server import rates
from crowdsite.studies.design import making
from crowdsite.studies.models import Browser, Link, Participant, Role, Study
from tests.site import Researcher, SiteTest, Visitor, at_once, filtering_study, link_of

PROLIFIC = {
    "platform": "prolific",
    **{
        f"exit_{how}": f"https://prolific.example/complete?cc={how.upper()}"
        for how in ("finished", "no_work", "declined", "failed")
    },
}
SONA_EXIT = "https://sona.example/credit?experiment_id=1&credit_token=s3cret&survey_code=XXXX"
PID = "5f1a2b3c4d5e6f7a8b9c0d1e"


def pasted_address(study):
    return Researcher(study).open("recruit").page.find(r'readonly value="http://testserver([^"]*)"')


class Routes(SiteTest):
    def test_open_link(self):
        study = filtering_study(questions=2)
        visitor = Visitor(address=pasted_address(study)).finish()
        self.assertEqual((visitor.page.is_finished, visitor.page.exit), (True, None))
        self.assertEqual(study.participants.get().route, "open")
        for file_format, start in (("svg", b"<?xml"), ("png", b"\x89PNG")):
            researcher = Researcher(study)
            self.assertTrue(
                researcher.client.get(researcher.url("qr-code", file_format)).content.startswith(
                    start
                )
            )

    def test_prolific(self):
        study = filtering_study(questions=2, **PROLIFIC)
        address = pasted_address(study)
        self.assertEqual(
            address.partition("?")[2],
            "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        )
        visitor = Visitor(address=address.replace("{{%PROLIFIC_PID%}}", PID))
        self.assertNotIn("FINISHED", visitor.page.source)
        self.assertEqual(visitor.finish().page.exit, PROLIFIC["exit_finished"])
        self.assertEqual(study.participants.get().platform_id, PID)

    def test_no_work_left_has_its_own_exit(self):
        study = filtering_study(items=1, **PROLIFIC)
        self.assertEqual(
            Visitor(study, f"?PROLIFIC_PID={PID}").finish().page.exit, PROLIFIC["exit_no_work"]
        )

    def test_connect_with_a_code_to_paste(self):
        study = filtering_study(questions=2, platform="connect", exit_finished="A1B2C3")
        query = "?participantId=ABC123&assignmentId=X&projectId=Y"
        self.assertEqual(Visitor(study, query).finish().page.exit, "A1B2C3")
        declined = Visitor(study, "?participantId=DEF456", agree=False).submit("visit", decline="1")
        self.assertIsNone(declined.page.exit)

    def test_sona(self):
        study = filtering_study(questions=2, platform="sona", exit_finished=SONA_EXIT)
        visitor = Visitor(address=pasted_address(study).replace("%SURVEY_CODE%", "04217"))
        self.assertNotIn("s3cret", visitor.page.source)
        self.assertEqual(visitor.finish().page.exit, SONA_EXIT.replace("XXXX", "04217"))

    def test_the_credit_token_stays_out_of_exports_clones_history_and_test_runs(self):
        study = filtering_study(questions=1, platform="sona", exit_finished=SONA_EXIT)
        researcher = Researcher(study)
        researcher.open("recruit").submit("platform", exit_no_work=SONA_EXIT)
        self.assertNotIn(b"s3cret", b"".join(researcher.bundle().values()))
        self.assertEqual(making.clone(study).exit_finished, "")
        tester = Visitor(address=link_of(study, Link.Purpose.TEST)).finish()
        self.assertNotIn("s3cret", tester.page.source)
        self.assertNotIn("s3cret", Researcher(study, Role.VIEWER).open("design").page.source)

    def test_personal_links_resume_on_any_device_and_allow_more_sittings(self):
        study = filtering_study(questions=2, platform="team")
        Researcher(study).open("recruit").submit("names", names="First reader\nSecond reader")
        address = link_of(study, Link.Purpose.PERSONAL)
        Visitor(address=address).answer()
        later = Visitor(address=address)
        self.assertIn("Question 2 of 2", later.page.text)
        self.assertIn("Question 1 of 2", later.answer().submit("more", more="1").page.text)
        self.assertEqual(study.participants.count(), 1)
        self.assertEqual(Visitor(study).response.status_code, 400)

    def test_standard_parameters_are_recognised_on_any_open_link(self):
        study = filtering_study()
        Visitor(study, f"?PROLIFIC_PID={PID}")
        Visitor(study, "?participantId=ABC123")
        self.assertEqual(
            list(study.participants.order_by("number").values_list("route", "platform_id")),
            [("prolific", PID), ("connect", "ABC123")],
        )

    def test_an_unfilled_placeholder_is_not_an_id(self):
        prolific = filtering_study(**PROLIFIC)
        sona = filtering_study(platform="sona", exit_finished=SONA_EXIT)
        for study, query in (
            *(
                (prolific, f"?PROLIFIC_PID={value}")
                for value in ("{{%PROLIFIC_PID%}}", "", "PROLIFIC_PID", "=1+1")
            ),
            (prolific, ""),
            (sona, "?id=%SURVEY_CODE%"),
            (sona, "?id=12345678"),
        ):
            with self.subTest(query):
                self.assertIn("id is missing", Visitor(study, query).page.text)
        self.assertFalse(Participant.objects.exists())

    def test_a_platform_study_cannot_launch_without_its_exit(self):
        study = filtering_study(launch=False, platform="prolific")
        self.assertIn("completion address", Researcher(study).post("move", state="open").page.text)
        self.assertTrue(Study.objects.get().is_draft)

    def test_exits_must_be_web_addresses_or_codes(self):
        researcher = Researcher(filtering_study())
        researcher.open("recruit").submit("platform", exit_finished="javascript:alert(1)")
        self.assertIn("starts with https://", researcher.page.text)
        self.assertEqual(Study.objects.get().exit_finished, "")


class Identity(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(questions=3, **PROLIFIC)
        self.query = f"?PROLIFIC_PID={PID}"

    def test_reopening_the_link_resumes_and_shows_the_exit_again(self):
        first = Visitor(self.study, self.query).answer()
        self.assertIn("Question 2 of 3", first.visit(link_of(self.study) + self.query).page.text)
        first.finish()
        self.assertEqual(Visitor(self.study, self.query).page.exit, PROLIFIC["exit_finished"])
        self.assertEqual(self.study.participants.count(), 1)

    def test_an_id_alone_gives_neither_undo_nor_the_withdrawal_code(self):
        owner = Visitor(self.study, self.query).finish()
        guesser = Visitor(self.study, self.query)
        self.assertEqual(
            (guesser.page.form_with("undo"), guesser.page.withdrawal_code), (None, None)
        )
        token = owner.page.find(r'name="undo" value="(\w+)"')
        guesser.client.handler.enforce_csrf_checks = False
        guesser.client.post(guesser.address, {"undo": token})
        self.assertFalse(self.study.answers.filter(undone=True).exists())

    def test_a_later_browser_can_withdraw_only_its_own_answers(self):
        Visitor(self.study, self.query).answer()
        guesser = Visitor(self.study, self.query).finish()
        code = guesser.page.withdrawal_code
        guesser.visit(f"/withdraw/{self.study.key}/").submit("code", code=code).submit(
            "sure", sure="1"
        )
        self.assertEqual((self.study.answers.count(), self.study.participants.count()), (1, 1))
        self.assertIn("For your earlier answers and your id", guesser.page.text)
        self.assertNotIn("Your answers have been deleted", guesser.page.text)

    def test_someone_who_stops_midway_can_withdraw(self):
        visitor = Visitor(self.study, self.query).answer()
        code = visitor.page.withdrawal_code
        visitor.visit(f"/withdraw/{self.study.key}/").submit("code", code=code)
        self.assertIn("Your answers have been deleted", visitor.submit("sure", sure="1").page.text)
        self.assertFalse(self.study.participants.exists())

    def test_another_id_on_a_shared_computer_is_another_person(self):
        visitor = Visitor(self.study, self.query).finish()
        visitor.visit(link_of(self.study) + "?PROLIFIC_PID=abc").submit("visit")
        self.assertIn("Question 1 of 3", visitor.page.text)

    def test_get_and_head_create_nothing(self):
        for method in (Client().get, Client().head):
            self.assertEqual(method(link_of(self.study) + self.query).status_code, 200)
        self.assertFalse(Participant.objects.exists())

    def test_declining_stores_nothing_and_has_its_own_exit(self):
        visitor = Visitor(self.study, self.query, agree=False).submit("visit", decline="1")
        self.assertEqual(visitor.page.exit, PROLIFIC["exit_declined"])
        self.assertFalse(Participant.objects.exists())

    def test_a_double_click_on_consent_enrols_one_person(self):
        study = filtering_study()
        visitor = Visitor(study, agree=False)
        data = visitor.page.form_with("visit").hidden
        at_once(*[lambda: visitor.client.post(link_of(study), data)] * 3)
        self.assertEqual((study.participants.count(), Browser.objects.count()), (1, 1))

    def test_platform_ids_are_only_for_owners_and_only_in_their_own_file(self):
        Visitor(self.study, self.query).finish()
        owner, editor = Researcher(self.study), Researcher(self.study, Role.EDITOR)
        self.assertIn(PID, owner.open("participants").page.text)
        self.assertNotIn(PID, editor.open("participants").page.source)
        self.assertIn(
            "Nobody matches", editor.open("participants", query=f"?q={PID[:5]}").page.text
        )
        self.assertNotIn(PID.encode(), b"".join(owner.bundle().values()))
        self.assertEqual(owner.table("identities.csv")[0]["platform_id"], PID)

    def test_bonuses_are_in_major_units_and_include_people_who_are_left_out(self):
        study = filtering_study(questions=3, cost_per_answer=0.5, **PROLIFIC)
        Visitor(study, self.query).finish()
        owner = Researcher(study).post("decide", 1, decision="leave_out")
        self.assertEqual(owner.download("prolific-bonuses.csv"), f"{PID},1.50\n".encode())


class Door(SiteTest):
    def test_the_cap_holds_when_people_arrive_together(self):
        study = filtering_study(max_participants=3)
        visitors = at_once(*[lambda: Visitor(study)] * 7)
        self.assertEqual(sum("all the participants" in each.page.text for each in visitors), 4)
        self.assertEqual(study.participants.count(), 3)

    def test_a_draft_turns_people_away_but_can_be_tried(self):
        study = filtering_study(launch=False, questions=2)
        self.assertIn("not taking participants", Visitor(study).page.text)
        self.assertTrue(
            Visitor(address=link_of(study, Link.Purpose.TEST)).finish().page.is_finished
        )
        bundle = Researcher(study).bundle()
        self.assertEqual(
            [bundle[name].count(b"\n") for name in ("answers.csv", "participants.csv")], [1, 1]
        )

    def test_a_revoked_link_stops_newcomers_and_nobody_else(self):
        study = filtering_study()
        old, visitor = link_of(study), Visitor(study)
        Researcher(study).post("revoke", link=study.links.get(purpose="open").pk)
        self.assertEqual(Visitor(address=old).response.status_code, 404)
        self.assertTrue(visitor.answer().page.question and Visitor(study).page.question)

    def test_a_replaced_or_revoked_personal_link_keeps_its_one_participant(self):
        study = filtering_study(platform="team", items=1, criteria=2)
        owner = Researcher(study).open("recruit").submit("names", names="Ana")
        old, link = link_of(study, "personal"), study.links.get(purpose="personal")
        first = Visitor(address=old).answer()
        owner.post("revoke", link=link.pk)
        self.assertEqual(Visitor(address=old).response.status_code, 404)
        self.assertEqual(first.refresh().response.status_code, 403)
        self.assertIn(
            "has a link already", owner.open("recruit").submit("names", names="ana").page.text
        )
        owner.post("revoke", link=link.pk, renew="1")
        Visitor(address=link_of(study, "personal")).finish()
        self.assertEqual((study.participants.count(), study.answers.count()), (1, 2))
        self.assertEqual([row["name"] for row in owner.table("identities.csv")], ["Ana"])

    def test_those_whom_a_platform_sent_get_an_exit_when_the_work_has_run_out(self):
        study = filtering_study(platform="prolific", exit_finished="PAID", budget=1)
        reading = Visitor(study, "?PROLIFIC_PID=reading", agree=False)
        Visitor(study, "?PROLIFIC_PID=quick").answer()
        self.assertEqual(Visitor(study, "?PROLIFIC_PID=late").page.exit, "PAID")
        owner = Researcher(study).open("basics").submit("budget", budget=5)
        self.assertEqual(Study.objects.get().state, "open")
        owner.post("move", state="closed")
        self.assertEqual(reading.submit("visit").page.exit, "PAID")
        self.assertIn("This study has ended", Visitor(study, "?PROLIFIC_PID=next").page.text)

    def test_enrolment_from_one_address_has_a_limit(self):
        study = filtering_study()
        with mock.patch.object(rates, "ENROLMENTS", rates.Limit("enrolments", 2, 10**9)):
            self.assertEqual(
                [Visitor(study).response.status_code for _ in range(3)], [200, 200, 429]
            )

    def test_consent_is_stored_with_the_version_of_its_text(self):
        study = filtering_study(consent="First text.")
        researcher = Researcher(study)
        Visitor(study)
        researcher.open("consent").submit("consent", consent="Second text.")
        Visitor(study)
        agreed = study.participants.order_by("number").values_list(
            "consent__version", "consent__text"
        )
        self.assertEqual(list(agreed), [(1, "First text."), (2, "Second text.")])

    def test_consent_is_asked_again_if_its_text_changed_while_it_was_read(self):
        study = filtering_study(consent="First text.")
        visitor = Visitor(study, agree=False)
        Researcher(study).open("consent").submit("consent", consent="Second text.")
        self.assertIn("Second text.", visitor.submit("visit").page.text)
        self.assertFalse(study.participants.exists())

    def test_background_answers_are_optional_and_reach_the_export(self):
        study = filtering_study(background=["Age? | Under 30 | 30 or over", "Town?"])
        self.assertTrue(Visitor(study).submit("background", about_1="Under 30").page.question)
        table = Researcher(study).bundle()["participants.csv"].decode().splitlines()
        self.assertEqual(
            [line.split(",")[-2:] for line in table], [["Age?", "Town?"], ["Under 30", ""]]
        )
