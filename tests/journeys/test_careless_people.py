"""Seeded studies with careless people, of which every step is checked.

CARELESS_RUNS and CARELESS_STEPS make them more and longer, and CARELESS_SEED sets the first seed.
"""

import os
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.test import Client, SimpleTestCase, tag

from tests.journeys.careless import CarelessStudy, demo
from tests.site import PASSWORD, Person, Researcher, SiteTest, expire_leases, make_study, wait_out

RUNS = int(os.environ.get("CARELESS_RUNS", "1"))
STEPS = int(os.environ.get("CARELESS_STEPS", "70"))
FIRST_SEED = int(os.environ.get("CARELESS_SEED", "1"))


class InThisProcess:
    def __init__(self, test, document):
        self.test, self.study = test, make_study(document)

    def browser(self):
        return Client(enforce_csrf_checks=True)

    def researcher(self):
        return Researcher(self.study)

    def settle(self):
        """Tasks have run in line."""

    def let_time_pass(self):
        expire_leases(self.study)
        wait_out(self.study)

    def check(self):
        self.test.assert_equals_rebuild(self.study)


@tag("careless")
class CarelessPeople(SiteTest):
    def run_studies(self, kind, **design):
        for seed in range(FIRST_SEED, FIRST_SEED + RUNS):
            with self.subTest(seed=seed):
                document = demo(kind, seed=seed, **design)
                did = CarelessStudy(self, InThisProcess(self, document), document, seed).run(STEPS)
                self.assertGreater(len(did), 5)

    def test_habits(self):
        self.run_studies("mining", budget=STEPS)

    def test_screening_by_a_crowd(self):
        self.run_studies("filtering", budget=STEPS)

    def test_screening_by_a_team(self):
        self.run_studies("filtering", team=True)


class OverHttp:
    """As much of Django's test client as a `Person` needs."""

    def __init__(self, root):
        self.root, self.opener = (
            root,
            build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar())),
        )

    def get(self, address, follow=True):
        return self.post(address, None)

    def post(self, address, data, follow=True, headers=()):
        headers = {k: v.replace("http://testserver", self.root) for k, v in dict(headers).items()}
        body = None if data is None else urlencode(data, doseq=True).encode()
        try:
            reply = self.opener.open(Request(self.root + address, body, headers), timeout=60)
        except HTTPError as error:
            reply = error
        with reply:
            response = HttpResponse(reply.read(), status=reply.status)
        response.redirect_chain = [(reply.url.removeprefix(self.root), 302)]
        return response


def make_owner():
    """`Site.call` runs this beside a real site."""
    User.objects.create_superuser(name := f"owner{User.objects.count()}", password=PASSWORD)
    return name


class OnARealSite:
    def __init__(self, site, document):
        self.site = site
        site.add_study(document)

    def browser(self):
        return OverHttp(f"http://127.0.0.1:{self.site.port}")

    def researcher(self):
        name = self.site.call(f"{__name__}.make_owner")
        signing_in = Person(self.browser()).visit("/sign-in/")
        return signing_in.submit("username", username=name, password=PASSWORD)

    def settle(self):
        self.site.wait_for_scores()

    def let_time_pass(self):
        past = "'2020-01-01 00:00:00'"
        self.site.sql(f"UPDATE studies_lease SET expires = {past} WHERE outcome = ''")
        self.site.sql(
            f"UPDATE studies_participant SET waiting_since = {past} WHERE waiting_since IS NOT NULL"
        )

    def check(self):
        """The bundle's replay is checked all the same."""


@tag("services")
class WithRealServers(SimpleTestCase):
    def run_demos(self, with_services):
        from tests.operations.live import Site, need_services, services

        if with_services:
            need_services()
        site = self.enterContext(Site(self.enterContext(services()) if with_services else None))
        site.run("upgrade")
        site.start()
        for seed, kind in enumerate(("mining", "filtering"), FIRST_SEED):
            document = demo(kind, seed=seed, budget=STEPS // 2)
            CarelessStudy(self, OnARealSite(site, document), document, seed).run(STEPS // 2)
        self.assertNotIn("ERROR", site.logs())

    def test_both_demos_reach_their_reports_on_sqlite(self):
        self.run_demos(with_services=False)

    def test_both_demos_reach_their_reports_on_postgresql_with_celery(self):
        self.run_demos(with_services=True)
