"""Accounts, roles and invitations."""

import logging
from datetime import timedelta

from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve, reverse
from django.utils import timezone

from crowdsite.server.logs import DiscreetFormatter
from crowdsite.studies import kinds
from crowdsite.studies.accounts import access
from crowdsite.studies.models import Link, Role
from tests.filtering.test_review import review_study
from tests.site import (
    PASSWORD,
    Person,
    Researcher,
    SiteTest,
    Visitor,
    filtering_study,
    link_of,
    mining_study,
)

SAMPLES = {
    "number": 1,
    "job_id": 1,
    "token": "a" * 32,
    "name": "a" * 32,
    "file_format": "svg",
    "rule": "1-then-2",
    "when": "before",
    "type_": "text",
}
NOT_FOR_VIEWERS = {
    *("try", "delete", "history", "recruit", "qr-code", "erase"),
    *("upload", "import-preview", "import-progress"),
    *("question", "add-question"),
    *("mining:queue", "filtering:reword", "filtering:new-item", "filtering:edit-item"),
    *("filtering:judge", "filtering:edit-search"),
    *("filtering:screen", "filtering:full-texts"),
    *("mining:new-wave", "mining:invitations"),
}
FOR_REVIEWS = {
    *(f"filtering:{name}" for name in ("screen", "full-texts", "vote", "conflicts")),
    *(f"filtering:{name}" for name in ("papers", "paper", "prisma", "prisma-file")),
}
FOR_CROWDS = {
    *("try", "ethics", "consent", "wording", "recruit", "qr-code", "participants", "erase"),
    *("rehearse", "rehearsal-figure", "forecast", "decide", "erase-record"),
    *("questions", "question", "add-question", "grouping"),
    *(f"filtering:{name}" for name in ("review", "override", "confirm", "judge")),
}
OUTSIDE_STUDIES = {
    *("take", "join", "withdraw", "filtering:participant-image", "results"),
    *("sign-in", "sign-out", "first", "invite", "health", "home", "new", "password", "work"),
    "account",
}


def routes(resolver=None, prefix="", parameters=()):
    for pattern in (resolver or get_resolver()).url_patterns:
        names = (*parameters, *pattern.pattern.regex.groupindex)
        if getattr(pattern, "namespace", "") == "api":
            continue  # tests/api/test_rights.py walks those.
        if isinstance(pattern, URLResolver):
            yield from routes(
                pattern, f"{pattern.namespace}:" if pattern.namespace else prefix, names
            )
        else:
            yield prefix + pattern.name, names


def new_account(person, name="newcomer"):
    return person.submit("username", username=name, password1=PASSWORD, password2=PASSWORD)


class EveryAddress(SiteTest):
    def test_outsiders_viewers_and_strangers_get_no_further_than_they_should(self):
        walked = set()
        for study in (mining_study(), filtering_study(), review_study()):
            app = kinds.of(study).team_version_of or study.kind
            stranger, outsider, viewer = Client(), Client(), Client()
            outsider.force_login(Researcher(mining_study()).user)
            viewer.force_login(Researcher(study, Role.VIEWER).user)
            for name, parameters in routes():
                if name in OUTSIDE_STUDIES or name.rpartition(":")[0] not in ("", app):
                    continue
                if name in (FOR_CROWDS if study.kind == "review" else FOR_REVIEWS):
                    continue
                walked.add(name)
                values = {**SAMPLES, "slug": study.slug}
                address = reverse(name, kwargs={each: values[each] for each in parameters})
                with self.subTest(address):
                    self.assertEqual(resolve(address).view_name, name)
                    for method in ("get", "post"):
                        self.assertIn("/sign-in/", getattr(stranger, method)(address)["Location"])
                        self.assertEqual(getattr(outsider, method)(address).status_code, 404)
                    refusal = 200 if name == "mining:thresholds" else 403  # It changes nothing.
                    self.assertEqual(viewer.post(address).status_code, refusal)
                    allowed = (403,) if name in NOT_FOR_VIEWERS else (200, 404, 405)
                    is_redirect = (study.kind, name) == ("review", "filtering:item")
                    allowed = (302,) if is_redirect else allowed
                    self.assertIn(viewer.get(address).status_code, allowed)
        self.assertEqual(walked | OUTSIDE_STUDIES, {name for name, _ in routes()} | OUTSIDE_STUDIES)

    def test_each_download_needs_its_role(self):
        study = filtering_study(cost_per_answer=1)
        Visitor(study, "?PROLIFIC_PID=abc")
        people = [Researcher(study, role) for role in Role]
        for name, statuses in {
            **dict.fromkeys(["results.csv", "results.xlsx", "kept.ris"], (200, 200, 200)),
            **dict.fromkeys(
                ["answers.csv", "answers.xlsx", "bundle.zip", "crowd-kit.csv"], (403, 200, 200)
            ),
            **dict.fromkeys(["identities.csv", "prolific-bonuses.csv"], (403, 403, 200)),
        }.items():
            got = tuple(each.client.get(each.url("download", name)).status_code for each in people)
            self.assertEqual(got, statuses, name)

    def test_an_editor_cannot_do_what_only_owners_may(self):
        study = filtering_study()
        editor = Researcher(study, Role.EDITOR)
        for page, fields in (
            ("team", {"role": 3}),
            ("delete", {"slug": study.slug}),
            ("recruit", {"names": "A"}),
        ):
            self.assertEqual(editor.post(page, **fields).response.status_code, 403)

    def test_the_list_shows_only_ones_own_studies(self):
        mining_study(title="Not mine")
        page = Researcher(mining_study(title="Mine")).visit("/").page
        self.assertEqual(("Mine" in page.text, "Not mine" in page.text), (True, False))

    def test_an_administrator_owns_only_what_nobody_else_owns(self):
        unowned, owned = mining_study(), mining_study()
        Researcher(owned)
        admin = Researcher()
        User.objects.filter(pk=admin.user.pk).update(is_superuser=True)
        statuses = [
            admin.visit(each.get_absolute_url()).response.status_code for each in (unowned, owned)
        ]
        self.assertEqual(statuses, [200, 404])


class Accounts(SiteTest):
    def test_the_first_account_link_works_once(self):
        address = reverse("first", args=[access.first_token()])
        self.assertEqual(
            Person().visit(reverse("first", args=["0" * 40])).response.status_code, 404
        )
        self.assertIn("No studies yet", new_account(Person().visit(address)).page.text)
        self.assertEqual(Person().visit(address).response.status_code, 404)

    def test_an_invitation_makes_one_account_with_its_role(self):
        study = mining_study()
        Researcher(study).open("team").submit("name", role=Role.VIEWER)
        address = link_of(study, Link.Purpose.INVITE)
        new_account(Person().visit(address))
        self.assertEqual(study.memberships.get(user__username="newcomer").role, Role.VIEWER)
        self.assertEqual(Person().visit(address).response.status_code, 404)

    def test_an_invitation_expires(self):
        study = mining_study()
        Researcher(study).open("team").submit("name")
        study.links.update(created=timezone.now() - timedelta(days=15))
        self.assertEqual(
            Person().visit(link_of(study, Link.Purpose.INVITE)).response.status_code, 404
        )

    def test_the_last_owner_cannot_leave(self):
        study = mining_study()
        owner = Researcher(study)
        owner.post("team", member=study.memberships.get().pk, remove="1")
        self.assertIn("needs an owner", owner.page.text)

    def test_guessing_a_password_is_throttled_for_that_name_only(self):
        first, second = Researcher().user, Researcher().user

        def sign_in(user, password):
            return (
                Person()
                .visit("/sign-in/")
                .submit("username", username=user.username, password=password)
            )

        for _ in range(5):
            sign_in(first, "a guess")
        self.assertEqual(sign_in(first, PASSWORD).response.status_code, 429)
        self.assertEqual(sign_in(second, PASSWORD).address, "/")

    def test_pages_have_a_strict_content_security_policy(self):
        policy = Person().visit("/sign-in/").response["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy)
        self.assertIn("frame-ancestors 'none'", policy)
        self.assertNotIn("unsafe", policy)

    def test_logs_hold_no_token_and_no_message_of_an_exception(self):
        personal = "what someone typed"
        try:
            raise ValueError(personal)
        except ValueError as error:
            details = (ValueError, error, error.__traceback__)
        record = logging.LogRecord(
            "django", logging.ERROR, "", 0, "Failed: /join/abc123/\nforged", (), details
        )
        text = DiscreetFormatter().format(record)
        self.assertNotRegex(text, f"abc123|{personal}|\nforged")
        self.assertIn("ValueError", text)
