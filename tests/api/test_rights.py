"""Tokens, and what each may do on every route."""

import io
import re
from unittest import mock

from django.core.management import CommandError, call_command

from crowdsite.server import rates
from crowdsite.studies.models import ApiToken, Job, Role, Study
from crowdsite.studies.results import exporting
from crowdsite.studies.views.api import access
from crowdsite.studies.views.api.site import api
from tests.api.calling import Script
from tests.filtering.test_review import review_study
from tests.site import Researcher, SiteTest, filtering_study, mining_study, scores_stopped

ANYONE, STARTER = "any account", "whoever started the job"
STUDY = "/studies/{slug}"
ROUTES = {
    ("GET", "/studies"): (ANYONE, "mining", None),
    ("POST", "/studies"): (ANYONE, "mining", 'kind = "mining"\ntitle = "New"'),
    ("GET", STUDY): (Role.VIEWER, "mining", None),
    ("POST", STUDY + "/pause"): (Role.EDITOR, "mining", None),
    ("POST", STUDY + "/close"): (Role.EDITOR, "mining", None),
    ("POST", STUDY + "/launch"): (Role.EDITOR, "mining", None),
    ("GET", STUDY + "/progress"): (Role.VIEWER, "review", None),
    ("GET", STUDY + "/links"): (Role.OWNER, "filtering", None),
    ("POST", STUDY + "/links"): (Role.OWNER, "filtering", {"names": ["A"]}),
    ("GET", STUDY + "/terms"): (Role.VIEWER, "mining", None),
    ("POST", STUDY + "/terms"): (Role.EDITOR, "mining", ["sing"]),
    ("GET", STUDY + "/moderation"): (Role.EDITOR, "mining", None),
    ("POST", STUDY + "/moderation/{term}"): (Role.EDITOR, "mining", {"decision": "approve"}),
    ("GET", STUDY + "/items"): (Role.VIEWER, "filtering", None),
    ("POST", STUDY + "/items"): (Role.EDITOR, "filtering", [{"title": "New"}]),
    ("GET", STUDY + "/review"): (Role.VIEWER, "filtering", None),
    ("POST", STUDY + "/review/{item}"): (
        Role.EDITOR,
        "filtering",
        {"decision": "keep", "reason": "Yes"},
    ),
    ("POST", STUDY + "/votes"): (Role.EDITOR, "review", {"item": 1, "vote": "include"}),
    ("GET", STUDY + "/results"): (Role.VIEWER, "review", None),
    ("GET", STUDY + "/answers"): (Role.EDITOR, "mining", None),
    ("GET", STUDY + "/exports"): (Role.VIEWER, "mining", None),
    ("GET", STUDY + "/exports/{name}"): (Role.EDITOR, "mining", None),
    ("GET", "/jobs/{job_id}"): (STARTER, "mining", None),
    ("GET", "/jobs/{job_id}/file"): (STARTER, "mining", None),
}


class Rights(SiteTest):
    def test_every_route_with_every_caller(self):
        paths = api.get_openapi_schema(path_prefix="/")["paths"]
        self.assertCountEqual(ROUTES, [(m.upper(), path) for path in paths for m in paths[path]])
        studies = {each.kind: each for each in (mining_study(), filtering_study(), review_study())}
        callers = {role: Script() for role in (*Role, "outsider", "revoked", "none")}
        callers["read-only"] = Script(user=callers[Role.OWNER].user, read_only=True)
        for study in studies.values():
            for role in Role:
                study.memberships.create(user=callers[role].user, role=role)
            study.memberships.create(user=callers["revoked"].user, role=Role.OWNER)
        ApiToken.objects.filter(user=callers["revoked"].user).delete()
        callers["none"].secret = ""
        habits = studies["mining"]
        with mock.patch.object(exporting, "ROWS_AT_ONCE", -1):
            job = callers[Role.OWNER].get(f"studies/{habits.slug}/exports/answers.csv")
        given = {
            "term": habits.terms.first().pk,
            "item": 1,
            "name": "answers.csv",
            "job_id": job["id"],
        }

        for (method, route), (needed, kind, body) in ROUTES.items():
            for who, script in callers.items():
                role = Role.OWNER if who == "read-only" else who
                if who in ("revoked", "none"):
                    expected = 401
                elif who == "read-only" and method == "POST":
                    expected = 403
                elif needed == STARTER:
                    expected = 200 if role == Role.OWNER else 404
                elif needed == ANYONE:
                    expected = 200
                else:
                    expected = 404 if who == "outsider" else 200 if role >= needed else 403
                address = "/api/v1" + route.format(slug=studies[kind].slug, **given)
                with self.subTest(method=method, route=route, who=who), scores_stopped():
                    response = script.call(method, address, body)
                    self.assertEqual(response.status_code, expected)
                    self.assertIn("no-store", response["Cache-Control"])
                    if expected != 200:
                        self.assertEqual(response.json().keys(), {"error", "field"})

    def test_a_token_follows_its_owners_rights_as_they_are_now(self):
        script = Script(study := filtering_study())
        with mock.patch.object(exporting, "ROWS_AT_ONCE", -1):
            file = script.get(script.get("exports/identities.csv")["url"])["result"]["file"]
        self.assertEqual(script.call("GET", file).status_code, 200)
        study.memberships.update(role=Role.VIEWER)
        self.assertEqual(script.refused("GET", file)[0], 403)
        self.assertIsNone(script.get(script.root.rstrip("/"))["link"])
        self.assertNotIn("answers.csv", [each["name"] for each in script.get("exports")["exports"]])
        study.memberships.all().delete()
        self.assertEqual(script.get("/api/v1/studies")["studies"], [])
        script.user.is_active = False
        script.user.save()
        self.assertEqual(script.refused("GET", "/api/v1/studies")[0], 401)

    def test_a_browsers_session_opens_nothing(self):
        self.assertEqual(Researcher().client.get("/api/v1/studies").status_code, 401)

    def test_the_account_page_shows_a_token_once_and_stores_only_its_hash(self):
        me, other = Researcher().visit("/account/"), Script()
        again = me.other_tab()
        secret = me.press("Make a token", name="Nightly").page.find(r'value="(crowdsite_\w+)"')
        self.assertIn(
            "named “Nightly” already", again.press("Make a token", name="Nightly").page.text
        )
        self.assertNotIn(secret, me.refresh().page.source + str(ApiToken.objects.values()))
        script = Script()
        script.secret = secret
        self.assertEqual(script.get("studies")["studies"], [])
        self.assertIn("Last used on", me.refresh().page.text)
        me.submit("revoke", revoke=other.user.api_tokens.get().pk)
        other.get("studies")
        me.press("Revoke")
        self.assertEqual(script.refused("GET", "studies")[0], 401)

    def test_the_command_prints_a_token_last_and_revokes_it(self):
        def token(*arguments):
            call_command("token", *arguments, stdout=(out := io.StringIO()), stderr=io.StringIO())
            return out.getvalue()

        script = Script()
        name = script.user.username
        script.secret = token(name, "--read-only").split()[-1]
        self.assertEqual(script.refused("POST", "studies", "")[0], 403)
        self.assertIn("Token 1\tread-only", token(name, "--list"))
        token(name, "--revoke", "Token 1")
        self.assertEqual(script.refused("GET", "studies")[0], 401)
        with self.assertRaisesRegex(CommandError, "no account named 'nobody'"):
            token("nobody")

    def test_limits_on_rate_and_size_refuse_before_any_work(self):
        script = Script(filtering_study())
        with mock.patch.object(access, "MAX_MEGABYTES", 0):
            self.assertEqual(script.refused("POST", "items", [{"title": "New"}])[0], 413)
        self.assertEqual(script.refused("POST", "items", [{}] * 50_001)[0], 413)
        self.assertEqual((Job.objects.filter(name="import").count(), Study.objects.count()), (0, 1))
        with mock.patch.object(rates, "API_CALLS", rates.Limit("few", 2, 10**9)):
            replies = [Script(user=script.user).call("GET", "studies") for _ in range(3)]
        self.assertEqual([each.status_code for each in replies], [200, 200, 429])
        self.assertEqual(replies[-1]["Retry-After"], "60")

    def test_the_docs_page_loads_only_the_sites_own_files(self):
        page = self.client.get("/api/v1/docs").text
        files = re.findall(r'(?:src|href)="([^"]+)"', page)
        self.assertGreater(len(files), 2)
        self.assertEqual({self.client.get(each).status_code for each in files}, {200})
        self.assertEqual({each[:8] for each in files}, {"/static/"})
        self.assertEqual(
            self.client.get("/api/v1/openapi.json").json()["info"]["title"], "Crowdsite"
        )
