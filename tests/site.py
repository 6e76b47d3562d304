"""Studies to test with, and people who use them through the real pages."""

import io
import re
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import timedelta
from html import unescape
from pathlib import Path
from unittest import mock

from django.contrib.auth.models import User
from django.core.cache import caches
from django.db import connection
from django.test import Client, TransactionTestCase
from django.urls import reverse
from django.utils import timezone

from crowdsite.files.writers import csv_rows
from crowdsite.studies.answers import asking
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.results.recomputing import analyse_log, stored_results
from tests.pages import Page

TERMS = ["feel tired", "drink coffee", "have a headache", "drink tea", "go for a walk"]
PASSWORD = "correct horse 42"


def make_study(document, launch=True):
    study = studyfile.create({"title": "A study", "seed": 7, **document})
    if launch:
        lifecycle.move(study, Study.State.OPEN, by="")
    return Study.objects.get(pk=study.pk)


def mining_study(launch=True, **document):
    return make_study({"kind": "mining", "terms": TERMS, **document}, launch)


def filtering_study(launch=True, items=6, criteria=2, **document):
    if isinstance(items, int):
        items = [{"id": f"{n:03}", "title": f"Item {n}"} for n in range(1, items + 1)]
    if isinstance(criteria, int):
        criteria = [f"Criterion {n}?" for n in range(1, criteria + 1)]
    return make_study(
        {"kind": "filtering", "items": items, "criteria": criteria, **document}, launch
    )


def link_of(study, purpose=Link.Purpose.OPEN):
    return study.links.filter(purpose=purpose).latest("pk").get_absolute_url()


def expire_leases(study):
    study.leases.filter(outcome="").update(expires=timezone.now() - timedelta(seconds=1))


def at_once(*actions):
    """Run each on a thread and a database connection of its own."""

    def run(action):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


class Person:
    """One browser without scripts."""

    def __init__(self, client=None):
        self.client = client or Client(enforce_csrf_checks=True)

    def _show(self, response, address):
        self.response = response
        self.address = response.redirect_chain[-1][0] if response.redirect_chain else address
        self.page = Page(response.content.decode())
        return self

    def visit(self, address):
        return self._show(self.client.get(address, follow=True), address)

    def refresh(self):
        return self.visit(self.address)

    def send(self, form, **fields):
        address = form.attributes.get("action", self.address)
        data = {**form.hidden, **form.values, **fields}
        referer = {"Referer": f"http://testserver{self.address.removeprefix('http://testserver')}"}
        return self._show(self.client.post(address, data, follow=True, headers=referer), address)

    def submit(self, name, /, **fields):
        """Send the form that has a field or a button of this name."""
        return self.send(self.page.form_with(name), **fields)

    def press(self, label, /, beside="", **fields):
        """Press the button with this label, in the first form that shows the words `beside`."""
        form, pressed = self.page.button(label, beside)
        return self.send(form, **pressed, **fields)

    def other_tab(self):
        """The same browser on the same page. What happens in one is not shown in the other."""
        return copy(self)


class Visitor(Person):
    def __init__(self, study=None, query="", address=None, agree=True, client=None):
        super().__init__(client)
        self.visit(address or link_of(study) + query)
        if agree and self.page.form_with("visit"):
            self.submit("visit")

    @property
    def lease(self):
        return self.page.question.hidden["lease"]

    @property
    def is_open_question(self):
        return "condition_1" in self.page.question.required

    @property
    def rule(self):
        """The terms of a closed question, as the page words them."""
        second = self.page.find(r'<label class="question"(.*?)</label>')
        stressed = re.findall(r"<bdi>(.*?)</bdi>", second or self.page.find(r"<h1(.*?)</h1>"))
        sides = [tuple(sorted(unescape(side).split(" and "))) for side in stressed]
        return tuple(sides) if second else ((), *sides)

    @property
    def pair(self):
        return self.page.find(r'item-title"[^>]*>(.*?)<'), self.page.find(r"<h1[^>]*>(.*?)</h1>")

    def answer(self, **fields):
        form = self.page.question
        usual = {"vote": "3", "frequency": "5", "confidence": "4", "option": "0"}
        usual |= {"condition_1": TERMS[0], "outcome_1": TERMS[1]}
        return self.send(form, **{name: usual[name] for name in form.required} | fields)

    @property
    def told(self):
        """The option that an attention check asks for."""
        labels = re.findall(r'name="option"[^>]*>([^<]*)', self.page.source)
        return list(map(unescape, labels)).index(self.page.find(r"<bdi>(.*?)</bdi>"))

    def check(self, passing):
        return self.answer(option=self.told if passing else int(not self.told))

    @property
    def is_check(self):
        return "option" in self.page.question.required

    def sit(self, passing=True, **fields):
        while self.page.question:
            self.check(passing) if self.is_check else self.answer(**fields)
        return self

    def skip(self):
        return self.send(self.page.question, skip="1")

    def undo(self):
        return self.submit("undo", undo=self.page.find(r'name="undo" value="(\w+)"'))

    def finish(self, **fields):
        for _ in range(1000):
            if not self.page.question:
                return self
            self.answer(**fields)
        raise AssertionError("The visit does not end.")

    def until(self, wanted):
        while not wanted(self):
            assert "skip" in self.page.question.buttons, "The sitting's skips are used up."
            self.skip()
        return self

    def volunteer(self, condition, outcome, **fields):
        self.until(lambda _: self.is_open_question)
        return self.answer(condition_1=condition, outcome_1=outcome, **fields)


class ScriptedVisitor(Visitor):
    """With the site's script, whose answers bring the next step in their reply."""

    def send(self, form, **fields):
        self.client.defaults["HTTP_HX_REQUEST"] = "true" if "hx-post" in form.attributes else ""
        try:
            return super().send(form, **fields)
        finally:
            del self.client.defaults["HTTP_HX_REQUEST"]


def withdraw(study, code, **choices):
    """In another browser, through both steps."""
    page = Person().visit(f"/withdraw/{study.key}/").submit("code", code=code)
    return page.press(words_of(study)["withdraw_confirm"], **choices)


def wait_out(study):
    """As if everyone who waits had done so for longer than the limit."""
    waiting = study.participants.exclude(waiting_since=None)
    waiting.update(waiting_since=timezone.now() - 2 * asking.LONGEST_WAIT)


def scores_stopped():
    return mock.patch("crowdsite.studies.workers.dispatch._send")


class Researcher(Person):
    def __init__(self, study=None, role=Role.OWNER):
        super().__init__()
        self.user = User.objects.create_user(f"user{User.objects.count()}", password=PASSWORD)
        self.client.force_login(self.user)
        self.study = study
        if study and role:
            study.memberships.create(user=self.user, role=role)

    def url(self, name, *arguments):
        return reverse(name, args=[self.study.slug, *arguments])

    def open(self, name, *arguments, query=""):
        return self.visit(self.url(name, *arguments) + query)

    def post(self, page, /, *arguments, **fields):
        token = self.visit(reverse("new")).page.forms[0].hidden["csrfmiddlewaretoken"]
        address = self.url(page, *arguments)
        data = {"csrfmiddlewaretoken": token, **fields}
        return self._show(self.client.post(address, data, follow=True), address)

    def download(self, name):
        return b"".join(self.client.get(self.url("download", name)).streaming_content)

    def table(self, name):
        return rows_of(self.download(name))

    def saved_bundle(self):
        """It is not in the data folder, in which tests look for what erasure has left."""
        self._folder = tempfile.TemporaryDirectory()
        (path := Path(self._folder.name) / "bundle.zip").write_bytes(self.download("bundle.zip"))
        return path

    def bundle(self):
        with zipfile.ZipFile(io.BytesIO(self.download("bundle.zip"))) as bundle:
            return {name: bundle.read(name) for name in bundle.namelist()}


def rows_of(content):
    return list(csv_rows(io.StringIO(content.decode("utf-8-sig"), newline="")))


class SiteChecks:
    def setUp(self):
        super().setUp()
        for cache in caches.all():
            cache.clear()

    def summary(self, study):
        return stored_results(study).summary

    def assert_equals_rebuild(self, study):
        study = Study.objects.get(pk=study.pk)
        self.assertFalse(study.ledger.is_behind)
        live, analysis = stored_results(study), analyse_log(study)
        rebuilt = analysis.results()
        self.assertEqual((live.summary, live.people), (rebuilt.summary, rebuilt.people))
        self.assertEqual(
            *(
                {name: column.tobytes() for name, column in {**r.columns, **r.set_aside}.items()}
                for r in (live, rebuilt)
            )
        )
        offers = list(
            study.offers.order_by("rank").values_list("question", "rank", "quota", "weight")
        )
        self.assertEqual(offers[:2000], list(analysis.offers())[:2000])


class SiteTest(SiteChecks, TransactionTestCase):
    """With real commits, so that each answer's task runs. It runs in line."""
