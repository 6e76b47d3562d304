"""Questions before and after the sitting, eligibility, quotas and link parameters."""

import tomllib
from datetime import timedelta
from functools import partial

from django.http import QueryDict
from django.test import SimpleTestCase
from django.utils import timezone

from crowdsite.files.errors import BadInput
from crowdsite.studies.design import lifecycle, making, studyfile
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Link, Participant, Role, Study
from crowdsite.studies.participants import attendance, groups, variables
from crowdsite.studies.participants.questionnaire import Question
from crowdsite.studies.participants.replies import RepliesForm
from crowdsite.studies.participants.variables import Missing
from tests.site import (
    Researcher,
    ScriptedVisitor,
    SiteTest,
    Visitor,
    at_once,
    filtering_study,
    link_of,
    mining_study,
    rows_of,
    withdraw,
)

AGE = {"name": "age", "text": "Age?", "type": "number", "min": 0, "max": 120, "eligible_min": 18}
SEX = {"name": "sex", "text": "Sex?", "options": ["Woman", "Man"]}
PETS = {"name": "pets", "text": "Pets?", "type": "several", "options": ["Cat", "Dog"]}
TOWN = {"name": "language", "text": "Language?"}
MOOD = {"name": "mood", "text": "Lately…", "items": ["Glad", "Sad"], "reversed": [2]}
MOOD |= {"options": ["No", "A bit", "Yes"], "when": "after", "required": True}
PROLIFIC = {"platform": "prolific", "exit_finished": "DONE"}
PROLIFIC |= {"exit_ineligible": "SCREENED", "exit_quota": "FULL"}


def arrive(study, query="", visitor=Visitor, **replies):
    fields = {f"reply_{name}": reply for name, reply in replies.items()}
    return visitor(study, query).submit("background", **fields)


def values(study, number=1):
    return variables.values(study, study.participants.get(number=number))


class Coding(SimpleTestCase):
    def test_a_score_turns_reversed_items_and_needs_four_fifths(self):
        block = {"items": list("abcde"), "options": list("vwxyz"), "reversed": [1]}
        for codes, more, score in (
            ([1, 5, 5, 4, 1], {}, 4),
            ([2, 2, 3, 3, None], {}, 3),
            ([2, 2, 3, 3, False], {"score": "sum"}, 15),
            ([0, 0, 0, 0, 0], {"score": "sum", "first_code": 0}, 4),
            ([2, 2, 3, False, None], {}, Missing.SKIPPED),
            ([2, 2, 3, False, False], {}, Missing.NOT_APPLICABLE),
            ([], {}, Missing.NOT_ASKED),
        ):
            question = Question("s", "S", "likert", **block, **more)
            replies = dict(zip(question.parts, codes, strict=False))
            self.assertEqual(variables.values_of(question, replies)["s"], score)

    def test_numbers_are_read_as_meant_or_refused(self):
        for language, decimals, cases in (
            ("en", True, {"1.5": 1.5, "1,5": 1.5, " 0 ": 0, "−2": -2, "1.250": 1.25, "٣": 3}),
            ("en", True, dict.fromkeys(["1,250", "nan", "1e3", "-6", "9001", "1 2", "\0"])),
            ("de", True, {"1,250": 1.25, "0.125": 0.125, "1.250": None}),
            ("en", False, {"12": 12, "1.5": None, "1.000": None}),
        ):
            question = Question("n", "N", "number", min=-5, max=9000, decimals=decimals)
            for typed, number in cases.items():
                (data := QueryDict(mutable=True))["reply_n"] = typed
                form = RepliesForm([question], Words(None, language, {}), data)
                self.assertEqual(form.is_valid(), number is not None, typed)
                self.assertEqual(form.replies(), {"n": number})


class Replying(SiteTest):
    def test_replies_survive_an_error_and_reach_the_files(self):
        asked = [AGE, SEX, PETS, TOWN, MOOD]
        study = filtering_study(questionnaire=asked, parameters=["arm"], questions=1)
        typed = {"sex": "Man", "pets_2": "on", "language": "עברית"}
        visitor = arrive(study, "?ARM=a++b&other=secret", age="200", **typed)
        self.assertIn("Highest: 120", visitor.page.find(r'class="error"[^>]*>(.*?)<'))
        tab = visitor.other_tab()
        visitor.submit("background", reply_age="18").answer()
        self.assertNotIn("not saved", tab.other_tab().submit("background", reply_age=18).page.text)
        self.assertIn("was not saved", tab.submit("background", reply_age="5").page.text)
        self.assertTrue(visitor.submit("afterwards", reply_mood_1="3").page.form_with("afterwards"))
        self.assertTrue(visitor.submit("afterwards", reply_mood_2="2").page.is_finished)
        self.assertTrue(visitor.undo().answer().page.is_finished)
        self.assertEqual(study.participants.get().parameters, {"arm": "a b"})
        bundle = Researcher(study).bundle()
        (row,) = rows_of(bundle["participants.csv"])
        wanted = {"age": "18", "sex": "Man", "pets_1": "0", "pets_2": "1", "language": "עברית"}
        wanted |= {"mood_1": "3", "mood_2": "2", "mood": "2.5", "arm": "a b"}
        self.assertEqual({name: row[name] for name in wanted}, wanted)
        self.assertIn(
            {"key": "question mood, item 2", "text": "Sad"}, rows_of(bundle["wording.csv"])
        )
        self.assertEqual(Visitor(study, "?arm=" + "x" * 101).response.status_code, 400)

    def test_the_last_questions_never_stand_between_a_person_and_their_exit(self):
        study = filtering_study(questionnaire=[MOOD], questions=1, **PROLIFIC)
        visitor = ScriptedVisitor(study, "?PROLIFIC_PID=p1").answer()
        self.assertEqual(study.participants.get().exit, "finished")
        self.assertEqual(values(study)["mood"], Missing.NOT_ASKED)
        lifecycle.move(study, Study.State.CLOSED, "")
        visitor.press("Skip the rest and finish", reply_mood_1="1", reply_mood_2="9")
        self.assertEqual(visitor.page.exit, "DONE")
        self.assertEqual(list(values(study).values()), [1, Missing.SKIPPED, Missing.SKIPPED])

    def test_a_second_browser_withdraws_the_replies_that_it_gave_and_no_others(self):
        study = filtering_study(questionnaire=[SEX, MOOD], questions=1, **PROLIFIC)
        arrive(study, "?PROLIFIC_PID=p1", sex="Man").answer()
        second = Visitor(study, "?PROLIFIC_PID=p1")
        second.submit("afterwards", reply_mood_1="1", reply_mood_2="1")
        self.assertEqual(values(study)["mood"], 2)
        withdraw(study, second.page.withdrawal_code)
        self.assertEqual((values(study)["sex"], values(study)["mood"]), (2, Missing.NOT_ASKED))


class Admission(SiteTest):
    def test_the_ineligible_take_no_place_leave_no_reply_and_cannot_try_again(self):
        study = filtering_study(
            questionnaire=[AGE, SEX], parameters=["arm"], max_participants=1, **PROLIFIC
        )
        child = Visitor(study, "?PROLIFIC_PID=p1&arm=a")
        tab, slow = child.other_tab(), Visitor(study, "?PROLIFIC_PID=p2")
        self.assertEqual(child.submit("background", reply_age="17").page.exit, "SCREENED")
        self.assertEqual(tab.submit("background", reply_age="30").page.exit, "SCREENED")
        self.assertEqual(Visitor(study, "?PROLIFIC_PID=p1").page.exit, "SCREENED")
        kept = study.participants.get(number=1)
        self.assertEqual((kept.background, kept.parameters, study.leases.count()), ({}, {}, 0))
        self.assertIsNone(attendance.of(study))
        self.assertTrue(arrive(study, "?PROLIFIC_PID=p3", age="40").page.question)
        self.assertEqual(slow.submit("background", reply_age="30").page.exit, "FULL")
        researcher = Researcher(study)
        self.assertIn("Not eligible: Age?1", researcher.open("findings").page.text)
        report = researcher.download("report.html").decode()
        for row in ("Not eligible", "Turned away by a full quota"):
            self.assertIn(f'{row}</th><td class="number">1<', report)

    def test_withdrawing_gives_no_second_try(self):
        study = filtering_study(questionnaire=[SEX | {"eligible": ["woman"]}])
        visitor = arrive(study, sex="Man")
        self.assertIn("had no place", withdraw(study, visitor.page.withdrawal_code).page.text)
        self.assertIn("cannot take part again", visitor.visit(link_of(study)).page.text)
        trial = Visitor(address=link_of(study, Link.Purpose.TEST))
        self.assertIn("other participants", trial.submit("background", reply_sex="Man").page.text)
        self.assertEqual(study.turned_away.get().people, 1)

    def test_a_personal_link_that_was_turned_away_gets_no_sitting_and_is_not_awaited(self):
        study = filtering_study(questionnaire=[AGE], platform="team")
        link = study.links.create(purpose=Link.Purpose.PERSONAL, name="A")
        visitor = Visitor(address=link.get_absolute_url())
        form = visitor.page.form_with("background")
        self.assertIsNone(visitor.send(form, reply_age="3").page.form_with("more"))
        self.assertIsNone(visitor.send(form, more="1").page.question)
        self.assertFalse(attendance.present(study).exists())

    def test_a_quota_holds_for_arrivals_at_once_and_frees_an_abandoned_place(self):
        study = filtering_study(questionnaire=[SEX], quotas={"sex": {"Man": 2}}, questions=1)
        men = [Visitor(study) for _ in range(4)]
        at_once(*(partial(each.submit, "background", reply_sex="Man") for each in men))
        placed = [each for each in men if each.page.question]
        self.assertEqual((len(placed), study.participants.filter(exit="quota").count()), (2, 2))
        self.assertTrue(arrive(study, sex="Woman").page.question)
        placed[0].answer()
        long_ago = timezone.now() - timedelta(hours=2)
        study.participants.update(consented=long_ago)
        study.leases.update(expires=long_ago)
        self.assertIn("sex: Man1 of 2", Researcher(study).open("findings").page.text)
        self.assertEqual([bool(arrive(study, sex="Man").page.question) for _ in "ab"], [1, 0])
        self.assertIn("You have finished", placed[1].answer().page.text)

    def test_a_parameter_sets_the_group_and_has_quotas(self):
        study = mining_study(parameters=["arm"], compare_by="arm", quotas={"arm": {"Low dose": 1}})
        for query in ("?arm=Low+Dose", "?arm=low++dose+", "?arm=high", ""):
            Visitor(study, query)
        self.assertEqual(
            list(study.participants.order_by("number").values_list("group", "exit")),
            [("low dose", ""), ("", "quota"), ("high", ""), ("", "")],
        )

    def test_any_reply_splits_people(self):
        study = mining_study(questionnaire=[AGE, SEX, PETS, TOWN], compare_by="sex")
        arrive(study, age=20, sex="Man", pets_1="on", language="Old  Norse")
        arrive(study, age=30, sex="Woman", pets_2="on", language="old norse")
        arrive(study, age=30, sex=" none")
        found = {each.name: groups.members(study, each) for each in groups.groupings(study)}
        self.assertEqual(found["age"], {1: "under 30", 2: "30 or more", 3: "30 or more"})
        self.assertEqual(found["sex"], {1: "Man", 2: "Woman"})
        self.assertEqual(found["pets_1"], {1: "Chosen", 2: "Not chosen"})
        self.assertEqual(found["language"], {1: "old norse", 2: "old norse"})
        self.assertEqual(Participant.objects.get(number=2).group, "Woman")


class Building(SiteTest):
    def test_a_researcher_builds_orders_and_launches(self):
        researcher = Researcher(study := mining_study(launch=False, questionnaire=[AGE]))
        researcher.open("add-question", "before", "choice")
        researcher.submit("text", text="Sex?", options="Woman\r\nMan", name="by")
        self.assertIn("has its own use", researcher.page.text)
        self.assertIn("named age", researcher.submit("text", name="Age").page.text)
        researcher.submit("text", name="sex").press("Move up")
        researcher.open("grouping").submit("parameters", quota_sex="man: 5")
        self.assertIn("as in: women = 50", researcher.page.text)
        researcher.submit("parameters", compare_by="sex", quota_sex="man = 5")
        researcher.open("question", "sex").submit("text", options="Woman\nMale")
        self.assertIn("Change the quotas", researcher.page.text)
        self.assertIn("compared by sex", researcher.press("Remove this question").page.text)
        stale = researcher.open("question", "sex").other_tab()
        lifecycle.move(study, Study.State.OPEN, "")
        self.assertEqual(stale.submit("text", text="Gender?").response.status_code, 409)
        researcher.open("question", "age").submit("text", eligible_min="21", text="Weight?")
        researcher.post("questions", question="age", remove="1")
        researcher.open("grouping").submit("parameters", compare_by="", quota_sex="Man=6")
        study.refresh_from_db()
        wanted = [SEX | {"type": "choice"}, AGE | {"eligible_min": 21, "required": True}]
        self.assertEqual(study.questionnaire, wanted)
        self.assertEqual((study.compare_by, study.quotas), ("sex", {"sex": {"Man": 6}}))
        self.assertIn("Eligible: from 21", researcher.open("ethics").page.text)
        viewer = Researcher(study, Role.VIEWER)
        self.assertEqual(viewer.post("questions", question="age").response.status_code, 403)

    def test_the_study_file_and_the_clone_have_all_of_it(self):
        around = {"parameters": ["arm"], "compare_by": "arm", "quotas": {"sex": {"Man": 3}}}
        study = mining_study(background=["Job?"], questionnaire=[AGE, SEX, PETS, MOOD], **around)
        read = studyfile.create(tomllib.loads(b"".join(studyfile.chunks(study)).decode()))
        for copy in (read, making.clone(study)):
            copy.refresh_from_db()
            self.assertEqual(copy.questionnaire, study.questionnaire)
            self.assertEqual({key: getattr(copy, key) for key in around}, around)

    def test_a_faulty_file_is_refused_with_its_cause(self):
        for document, cause in (
            ({"questionnaire": [PETS, TOWN | {"name": "pets_2"}]}, "named pets_2"),
            ({"questionnaire": [AGE | {"when": "after"}]}, "must come before"),
            ({"questionnaire": [AGE | {"eligible_min": 121}]}, "is below"),
            ({"questionnaire": [SEX | {"eligible": ["Men"]}]}, "not one of the options"),
            ({"questionnaire": [MOOD | {"reversed": [3]}]}, "no item 3"),
            ({"questionnaire": [TOWN | {"type": []}]}, "Choose from choice"),
            ({"questionnaire": [AGE], "compare_by": "age"}, "compare_by"),
            ({"questionnaire": [SEX | {"when": "after"}], "quotas": {"sex": {}}}, "not known"),
            ({"questionnaire": [SEX], "quotas": {"sex": {"Man": "3"}}}, "places"),
            ({"parameters": ["PROLIFIC_PID"]}, "platform’s id"),
            (PROLIFIC | {"exit_quota": "DONE"}, "marks people as paid"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(BadInput, cause):
                mining_study(**document)
