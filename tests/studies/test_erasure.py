"""Withdrawal, erasure and deletion leave no trace."""

from django.apps import apps
from django.conf import settings
from django.core import serializers

from crowdsite.studies.models import Link, Study
from mining.design import moderation
from tests.filtering.test_items import png
from tests.site import Researcher, SiteTest, Visitor, filtering_study, link_of, mining_study

SECRETS = ["idzq7platform", "zq7 rare habit", "zq7 reworded", "Zq7town"]


def everything_stored():
    files = [path.read_bytes() for path in settings.DATA.rglob("*") if path.is_file()]
    rows = (serializers.serialize("json", model._base_manager.all()) for model in apps.get_models())
    return b"".join(files) + "".join(rows).encode()


def withdraw(study, code):
    return Visitor(address=f"/withdraw/{study.key}/").submit("code", code=code)


class Erasure(SiteTest):
    def take_part(self):
        self.study = mining_study(background=["Town?"], questions=4, mining={"open_share": 0.5})
        self.researcher = Researcher(self.study)
        leaver = Visitor(self.study, f"?PROLIFIC_PID={SECRETS[0]}").submit(
            "background", about_1=SECRETS[3]
        )
        leaver.volunteer(SECRETS[1], "drink tea").volunteer("feel cold", "drink tea").finish()
        Visitor(self.study).submit("background").volunteer("feel cold", "drink coffee").finish()
        moderation.count_as(self.study.terms.get(text=SECRETS[1]), SECRETS[2], "someone")
        self.researcher.post("decide", 1, decision="trust")
        for secret in SECRETS:
            self.assertIn(secret.encode(), everything_stored())
        return leaver

    def assert_no_trace(self):
        found = everything_stored() + b"".join(self.researcher.bundle().values())
        found += self.researcher.download("identities.csv")
        self.assertEqual(
            [secret for secret in SECRETS if secret.lower().encode() in found.lower()], []
        )
        self.assertEqual(
            {row["participant"] for row in self.researcher.table("answers.csv")}, {"2"}
        )
        self.assertEqual(self.study.answers.count(), 4)
        self.assertTrue(self.study.terms.filter(text="feel cold").exists())
        self.assert_equals_rebuild(self.study)

    def test_withdrawing_takes_two_steps_and_leaves_no_trace(self):
        code = self.take_part().page.withdrawal_code
        page = withdraw(self.study, code.lower().replace("-", " "))
        self.assertEqual(self.study.participants.count(), 2)
        self.assertIn("have been deleted", page.submit("sure", sure="1", record_too="1").page.text)
        self.assert_no_trace()

    def test_erasure_by_an_owner_leaves_no_trace(self):
        self.take_part()
        self.researcher.post("erase", 1)
        self.assert_no_trace()

    def test_a_wrong_code_or_another_studys_code_does_nothing(self):
        code = Visitor(filtering_study(questions=1)).finish().page.withdrawal_code
        other = filtering_study()
        for typed in (code, "AAAA", "\0"):
            self.assertIn("not known", withdraw(other, typed).page.text)

    def test_erasure_reopens_what_is_no_longer_decided(self):
        study = filtering_study(items=1, criteria=1, filtering={"strategy": "lottery"})
        for _ in range(5):
            Visitor(study).finish()
        self.assertEqual((self.summary(study)["kept"], Study.objects.get().state), (1, "closed"))
        Researcher(study).post("erase", 2)
        self.assertEqual((self.summary(study)["pending"], Study.objects.get().state), (1, "open"))

    def test_erasure_takes_the_name_on_a_personal_link(self):
        study = filtering_study()
        researcher = Researcher(study).open("recruit").submit("names", names="Zq7 reader")
        Visitor(address=link_of(study, Link.Purpose.PERSONAL)).answer()
        researcher.post("erase", 1)
        self.assertNotIn(b"Zq7 reader", everything_stored())

    def test_deleting_a_study_removes_all_of_it(self):
        self.take_part()
        study = filtering_study(title="Zq8 title")
        researcher = (
            Researcher(study)
            .open("filtering:new-item")
            .submit("title", title="Zq8 item", picture=png())
        )
        Visitor(study).answer()
        self.assertTrue(any(study.uploads.rglob("*.jpg")))
        researcher.post("delete", slug="wrong")
        self.assertEqual(Study.objects.count(), 2)
        researcher.post("delete", slug=study.slug)
        self.researcher.post("delete", slug=self.study.slug)
        self.assertFalse(study.uploads.exists())
        self.assertNotRegex(everything_stored(), b"(?i)zq[78] ")

    def test_no_address_or_browser_string_is_stored(self):
        study = filtering_study()
        visitor = Visitor(study, agree=False)
        visitor.client.defaults.update(REMOTE_ADDR="203.0.113.77", HTTP_USER_AGENT="Zq9Browser")
        visitor.submit("visit").finish()
        self.assertNotRegex(everything_stored(), rb"203\.0\.113\.77|Zq9Browser")
